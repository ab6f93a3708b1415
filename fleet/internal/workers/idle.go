package workers

import (
	"sync"
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/timekind"
)

// idle is the workers that have no batch.
//
// One idle worker is the timekeeper. It sleeps on the clock until the next job, which leaves its processor to the rest of the program.
//
// Waking one thread from another is slow, and the kernel often puts the woken thread on the waker's CPU, where it waits
// for milliseconds. So when the load needs several workers, the others nap: each keeps its processor, sleeps briefly
// in the kernel and wakes by itself. That halves the overhead of a few thousand matches.
//
// Any other idle workers are spares, which wait until they are signalled.
type idle struct {
	sleeping             bool // there is a timekeeper
	sleptAt, wakeAt      time.Duration
	napping, mostNapping int
	spares               int
	spare                *sync.Cond
	coming               int // workers that will ask for a batch as soon as they have a processor
}

const (
	// A wake costs as much as dozens of small jobs, so it must be shared by many.
	shortestSleep, shortestNap = 200 * time.Microsecond, 250 * time.Microsecond
	// longestNap bounds how long a processor is kept from a goroutine that comes to need it.
	longestNap = time.Millisecond
	// While other workers are busy, the timekeeper lets their jobs run up to toleratedLag late, and wakes at least once in longestAbsence.
	toleratedLag, longestAbsence = 300 * time.Microsecond, 900 * time.Microsecond
	// Each detached worker needs another to take over, so a few more spares are kept than could be active.
	mostExtraSpares = 32
)

// rest waits, with the lock released, until there may be a job for the worker. It reports false if
// there are enough workers without this one.
func (w *worker[Task]) rest(now time.Duration) bool {
	p, idle := w.pool, &w.pool.idle
	jobAt := p.source.NextAt(now)
	p.relaxWatchdog(jobAt)
	wanted := jobAt != Never && p.hasRoom()
	if wanted && idle.sleeping && !w.napRefused && p.needsNapper(jobAt-now) {
		w.nap(max(jobAt-now, shortestNap))
		return true
	}
	w.endSpan()
	switch {
	case wanted && !idle.sleeping:
		p.sleep(p.wakeTime(jobAt, now))
	case p.cfg.Time == timekind.Simulated && !idle.sleeping: // only a sleep brings the clock's events
		p.sleep(Never)
	case idle.spares < p.cfg.Workers-1+min(2*len(p.detached), mostExtraSpares):
		p.Rouse()
		idle.spares++
		idle.spare.Wait()
		idle.coming--
	default:
		return false
	}
	w.sliceBegan, w.napRefused = p.mu.Now(), false
	return true
}

func (p *Pool[Task]) sleep(until time.Duration) {
	p.idle.sleeping, p.idle.sleptAt, p.idle.wakeAt = true, p.mu.Now(), until
	deadline := until
	if until != Never {
		deadline -= p.mu.clockOffset()
	}
	p.mu.Unlock()
	endOfTime := p.mu.Clock.Sleep(deadline) && until == Never
	if endOfTime {
		p.mu.skip()
	}
	p.mu.lockBusily()
	p.idle.sleeping = false
	if endOfTime {
		p.source.Halt(nil)
	}
}

// wakeTime returns when the timekeeper should wake for a job. While other workers are about to ask for jobs, the timekeeper
// is needed only for the load that they cannot carry, and that takes longer to mount up. Sleeping for that long
// saves half the overhead of 100 matches that need more than one core.
func (p *Pool[Task]) wakeTime(jobAt, now time.Duration) time.Duration {
	length, others := shortestSleep, float64(p.atHand())
	if others > 0 && p.mayNap(jobAt-now) && now-jobAt < 2*shortestSleep {
		length = longestAbsence
		if demand := p.source.Demand(); demand > others {
			length = min(length, time.Duration(float64(toleratedLag)*demand/max(demand-others, 0.01)))
		}
	}
	return max(jobAt, now+length)
}

// atHand counts the workers that will soon ask for a batch: those that nap, or are in a short one.
func (p *Pool[Task]) atHand() int {
	count := p.idle.napping
	for _, w := range p.active {
		if w.batch.expected < longestNap {
			count++
		}
	}
	// Most jobs that may block do not, so the newest detached worker counts until its job is overdue.
	// In the benchmark's real shape, that saves a fifth of the CPU.
	if len(p.detached) > 0 {
		if w := p.detached[len(p.detached)-1]; w.batch.expected < batchTime && p.mu.Now()-w.began < batchTime {
			count++
		}
	}
	return count
}

func (p *Pool[Task]) mayNap(wait time.Duration) bool {
	return p.idle.mostNapping > 0 && wait <= longestNap
}

// needsNapper reports whether the load calls for one more worker than those that are busy or napping.
func (p *Pool[Task]) needsNapper(wait time.Duration) bool {
	others := len(p.active) + p.idle.napping
	return p.mayNap(wait) && others < p.idle.mostNapping && float64(others) <= p.source.Demand()
}

// nap sleeps without giving up the processor.
// It sets napRefused instead if another goroutine needs a processor, or if Go could not interrupt the nap.
func (w *worker[Task]) nap(length time.Duration) {
	p, before := w.pool, w.pool.mu.Now()
	justSlept := before-p.idle.sleptAt < 50*time.Microsecond // the timekeeper may still have its processor
	p.idle.napping++
	p.mu.Unlock()
	free, waiting := w.processors.Count()
	w.napRefused = waiting > 0 || free == 0 && !justSlept || !nap.For(length)
	w.lock()
	p.idle.napping--
	if !w.napRefused { // the span goes on, since the thread is the same
		w.spanBegan += p.mu.Now() - before
		w.span.Slept()
	}
}

// Rouse makes sure that a worker will be awake for the source's next job, if there is room for one to take it.
// Call it after any change that may have brought that job forward.
func (p *Pool[Task]) Rouse() {
	idle, now := &p.idle, p.mu.Now()
	if !p.started || idle.coming > 0 {
		return
	}
	jobAt := p.source.NextAt(now)
	switch {
	case jobAt == Never:
	case !p.hasRoom():
		p.watchSaturation(jobAt)
	case idle.napping > 0: // a nap ends about as soon as a thread could be woken
	case !idle.sleeping:
		p.summon()
	default:
		if wakeAt := p.wakeTime(jobAt, now); wakeAt < idle.wakeAt {
			idle.wakeAt = wakeAt
			p.mu.wakeOnUnlock()
		}
	}
}

func (p *Pool[Task]) summon() {
	if idle := &p.idle; idle.spares > 0 {
		idle.spares--
		idle.coming++
		idle.spare.Signal()
	} else {
		p.hire()
	}
}
