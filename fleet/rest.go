package fleet

import (
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/timekind"
)

// Of the workers with nothing to do, one sleeps on the clock, which leaves its processor to
// the rest of the program. In a busy fleet others nap. The rest are spares, and are summoned.
//
// The naps are there so that no thread has to wake another. That is slow, and the kernel
// often puts the woken thread on the waker's CPU, where it waits for milliseconds.

const (
	// A wake costs as much as dozens of small ticks, so it must be shared by many.
	minSleep        = 200 * time.Microsecond
	shortestNap     = 250 * time.Microsecond
	mostExtraSpares = 32
	// longestNap bounds how long a processor is kept from a goroutine that comes to need it.
	longestNap = time.Millisecond
	// While others work, the sleeper lets them fall this far behind, and looks in at least this often.
	toleratedLag, longestAbsence = 300 * time.Microsecond, 1500 * time.Microsecond
)

// rest blocks a worker that has nothing to do, with the lock released. It reports false
// if there are enough workers without this one.
func (f *Fleet) rest(w *worker, now time.Duration) bool {
	c := &f.crew
	ready, pending := f.agenda.ready(now)
	if !pending || ready > now {
		f.agenda.rest()
		c.surge = 0
		f.relaxWatchdog(ready, pending)
	}
	seat := f.hasSeat()
	if seat && pending && c.sleeping && !w.wanted && f.needsNapper(ready-now) {
		w.wanted = !f.nap(w, max(ready-now, shortestNap))
		w.spanBegan += f.now() - now // the span goes on, since the thread is the same
		if !w.wanted {
			w.span.Slept()
		}
		return true
	}
	w.endSpan()
	switch {
	case seat && pending && !c.sleeping:
		f.sleep(f.wakeTime(ready, now), f.mu.clockOffset())
	case f.timeKind == timekind.Simulated && !c.sleeping: // only a sleep brings the clock's events
		if f.sleep(never, 0) {
			f.close()
		}
	case c.spares < f.cfg.Workers-1+min(2*len(c.apart), mostExtraSpares): // blocked turns need others to take over
		f.rouse(now)
		c.spares++
		c.idle.Wait()
		c.coming--
	default:
		return false
	}
	w.rested, w.wanted = true, false
	return true
}

func (f *Fleet) sleep(until, offset time.Duration) (reached bool) {
	f.crew.sleeping, f.crew.sleptAt, f.crew.wakeAt = true, f.now(), until
	f.mu.Unlock()
	reached = f.cfg.Clock.Sleep(until - offset)
	if reached && until == never {
		f.mu.skip() // a simulation has run out of events, and its clock has gone to the end of time
	}
	f.mu.lockBusily()
	f.crew.sleeping = false
	return reached
}

// wakeTime returns when the sleeper is needed. While other workers are awake or napping, it
// is needed only for the load that they cannot carry, and that takes longer to mount up.
func (f *Fleet) wakeTime(ready, now time.Duration) time.Duration {
	length, others := minSleep, float64(f.crew.awake(now))
	if others > 0 && f.mayNap(ready-now) && now-ready < 2*minSleep {
		demand := f.demandInCores()
		length = longestAbsence
		if demand > others {
			length = min(length, time.Duration(float64(toleratedLag)*demand/max(demand-others, 0.01)))
		}
	}
	return max(ready, now+length)
}

// awake counts the workers that will soon look at the agenda. Most turns without a seat do not block after all.
func (c *crew) awake(now time.Duration) int {
	count := len(c.seated) + c.napping
	if len(c.apart) > 0 && c.apart[len(c.apart)-1].began > now-shortestBlock {
		count++
	}
	return count
}

func (f *Fleet) demandInCores() float64 { return float64(f.books.demand) / float64(time.Second) }

func (f *Fleet) mayNap(wait time.Duration) bool {
	return f.crew.mostNapping > 0 && wait <= longestNap
}

// needsNapper reports whether the load calls for one more worker than those awake.
func (f *Fleet) needsNapper(wait time.Duration) bool {
	others := f.crew.awake(f.now())
	return f.mayNap(wait) && others < f.crew.mostNapping && float64(others) <= f.demandInCores()
}

// nap reports false, at once, if the rest of the program needs the processor, or could not get it back.
func (f *Fleet) nap(w *worker, length time.Duration) (napped bool) {
	justSlept := f.now()-f.crew.sleptAt < 50*time.Microsecond // the sleeper may still have its processor
	f.crew.napping++
	f.mu.Unlock()
	if free, waiting := w.processors.Count(); waiting == 0 && (free > 0 || justSlept) {
		napped = nap.For(length)
	}
	f.mu.lockBusily()
	f.crew.napping--
	return napped
}

// rouse sees that a worker will be awake for the next turn, if there is a seat for one.
func (f *Fleet) rouse(now time.Duration) {
	c := &f.crew
	ready, pending := f.agenda.ready(now)
	if !pending || !f.running || c.coming > 0 {
		return
	}
	if !f.hasSeat() {
		f.watchSaturation(ready)
		return
	}
	wakeAt, urgent := f.wakeTime(ready, now), f.agenda.mail.Len() > 0 && (f.agenda.mailDebt == 0 || !f.agenda.tickDue(now))
	urgent = urgent && (c.napping == 0 || f.closed) // a nap ends about as soon as a thread can be woken
	urgent = urgent || f.agenda.isolation.ready(now)
	if urgent {
		wakeAt = now
	}
	switch {
	case c.napping > 0 && !urgent:
	case !c.sleeping || f.closed: // the sleeper of a closed fleet may be in an event that waits for it
		f.summon()
	case wakeAt >= c.wakeAt:
	case urgent && c.spares > 0:
		f.summon()
	default:
		c.wakeAt = wakeAt
		f.mu.wakeOnUnlock()
	}
}

func (f *Fleet) summon() {
	if c := &f.crew; c.spares > 0 {
		c.spares--
		c.coming++
		c.idle.Signal()
	} else {
		f.hire()
	}
}

// dismissIdle wakes the sleeper and the spares of a fleet that has closed.
func (f *Fleet) dismissIdle() {
	for f.crew.spares > 0 {
		f.summon()
	}
	if f.crew.sleeping {
		f.mu.wakeOnUnlock()
	}
}
