package fleet

import (
	"math"
	"runtime"
	"slices"
	"time"
)

// The workers share one queue. Each claims a batch of due loops, runs it without
// the lock, and gives it back. Of those with nothing to do, one sleeps on the
// clock and the rest wait to be roused.

const (
	// A wake costs as much as dozens of small ticks, so it must be shared by many.
	minSleep = 200 * time.Microsecond
	// A batch is claimed to last about batchTime. After twice that the rest is
	// given back, for a worker that may be free.
	batchTime = 100 * time.Microsecond
	maxBatch  = 32
	// A busy worker yields between batches, or Go would preempt it in a tick.
	yieldEvery = 2 * time.Millisecond
)

// hire adds a worker to the crew.
func (f *Fleet) hire() {
	w := &worker{fleet: f, batch: make([]turn, 0, maxBatch)}
	f.crew = append(f.crew, w)
	f.goroutines++
	go w.work()
}

func (f *Fleet) dismiss(w *worker) {
	f.crew = slices.DeleteFunc(f.crew, func(other *worker) bool { return other == w })
}

// refill takes back the worker's batch and waits to give it another. It reports
// false if the worker is to leave.
func (f *Fleet) refill(w *worker) bool {
	f.mu.Lock()
	more := f.awaitBatch(w) // no defer: the clock may panic while the lock is released
	f.mu.Unlock()
	w.left = !more
	return more
}

// abandon closes the fleet after a worker has failed while it was waiting.
func (f *Fleet) abandon(w *worker, failure func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure = failure
	f.dismiss(w)
	f.close()
}

func (f *Fleet) awaitBatch(w *worker) bool {
	f.takeBack(w)
	for !w.apart {
		if isClosed(f.ctxDone) { // here as well as in Run, so that a simulation ends at once
			f.close()
		}
		now := f.now()
		ready, pending := f.queue.ready()
		due := pending && ready <= now
		switch {
		case f.closed || len(f.crew) > f.cfg.Workers && (!due || now > f.watchdog.surgeEnd):
			f.dismiss(w)
			f.rouse(now)
			return false
		case !due:
			f.wait(now)
			w.rested = true
		case !w.rested && now-w.busySince > yieldEvery:
			f.rouse(now)
			f.mu.Unlock()
			runtime.Gosched()
			f.mu.Lock()
			w.rested = true
		case f.claim(w, now):
			return true
		}
	}
	f.rouse(f.now())
	return false
}

// claim fills the worker's batch with due loops, and reports whether it has any.
func (f *Fleet) claim(w *worker, now time.Duration) bool {
	size := maxBatch
	if len(f.crew) > f.cfg.Workers {
		size = 1 // more may be about to block, and each would hide the rest of its batch
	}
	for cost := float32(0); len(w.batch) < size && cost < float32(batchTime); {
		l := f.queue.pop(now)
		if l == nil {
			break
		}
		l.place = claimed
		f.claimed++
		if l.slow && !f.simulated {
			f.runApart(l, now)
			continue
		}
		w.batch = append(w.batch, turn{loop: l})
		cost += l.cost
	}
	if len(w.batch) == 0 {
		return false
	}
	w.begin(now)
	f.armWatchdog(f.cfg.SlowTick)
	f.rouse(now)
	return true
}

// runApart gives a slow loop a goroutine for one turn, so that it holds up no other.
func (f *Fleet) runApart(l *Loop, now time.Duration) {
	w := &worker{fleet: f, batch: []turn{{loop: l}}, apart: true}
	w.begin(now)
	f.apart[l] = struct{}{}
	f.goroutines++
	go func() {
		defer w.finish()
		w.runBatch()
		f.refill(w)
	}()
}

// takeBack books what a worker has done, and releases the loops that it holds.
func (f *Fleet) takeBack(w *worker) {
	f.books.add(&w.tally)
	w.tally = tally{}
	held := w.batch
	if w.apart && len(held) > 0 {
		held = held[w.current : w.current+1] // the watchdog released the rest
		delete(f.apart, held[0].loop)
	}
	f.release(held)
	clear(w.batch)
	w.batch = w.batch[:0]
}

func (f *Fleet) release(turns []turn) {
	for i := range turns {
		t := &turns[i]
		if t.ticks > 0 {
			t.loop.slow = t.slow
			t.loop.measure(t.took, t.ticks)
			f.reckon(t.loop)
		}
		f.put(t.loop)
	}
	f.claimed -= len(turns)
	f.settle()
}

// wait blocks a worker that has nothing to do, with the lock released.
func (f *Fleet) wait(now time.Duration) {
	ready, pending := f.queue.ready()
	switch {
	case f.sleeping:
		f.rouse(now)
		f.idle.Wait()
	case pending:
		f.wakeAt = max(ready, now+minSleep)
		f.sleep(f.wakeAt - f.mu.clockOffset())
	case f.simulated: // only a sleep brings the clock's events
		if f.wakeAt = math.MaxInt64; f.sleep(f.wakeAt) {
			f.close()
		}
	default:
		f.idle.Wait()
	}
}

func (f *Fleet) sleep(deadline time.Duration) (reached bool) {
	f.sleeping = true
	f.mu.Unlock()
	reached = f.cfg.Clock.Sleep(deadline)
	f.mu.Lock()
	f.sleeping = false
	return reached
}

// rouse sees that a free worker, if there is one, will be awake for the first
// loop in the queue.
func (f *Fleet) rouse(now time.Duration) {
	ready, pending := f.queue.ready()
	if !pending {
		return
	}
	if ready <= now || !f.sleeping {
		f.idle.Signal()
	}
	if wakeAt := max(ready, now+minSleep); f.sleeping && wakeAt < f.wakeAt {
		f.wakeAt = wakeAt
		f.mu.wakeOnUnlock()
	}
}
