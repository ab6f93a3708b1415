package fleet

import (
	"runtime"
	"sync"
	"time"
)

// crew is the fleet's goroutines. There are Config.Workers seats, and a worker needs one
// to claim a batch. It runs the batch without the lock, and gives it back. A worker whose
// turn blocks or is slow is set apart, which frees its seat for another goroutine.
type crew struct {
	seated, apart []*worker
	slow          int // of those apart

	// Matches tend to block together, on one database. Each block that the watchdog finds
	// adds a seat until the fleet has caught up, so it finds a thousand in ten rounds.
	surge    int
	surgeEnd time.Duration
	alerting bool // see alertRuntime

	// The workers that have no batch: see rest.go.
	coming               int // they will look at the agenda as soon as they have a processor
	sleeping             bool
	sleptAt, wakeAt      time.Duration
	napping, mostNapping int
	spares               int
	idle                 sync.Cond // where spares wait
	unused               []*worker // their goroutines have ended
}

const (
	// A busy worker yields between batches, or Go would preempt it in a tick.
	yieldEvery = 2 * time.Millisecond
	maxUnused  = 64
)

// hire starts a worker.
func (f *Fleet) hire() {
	var w *worker
	if last := len(f.crew.unused) - 1; last >= 0 {
		w, f.crew.unused = f.crew.unused[last], f.crew.unused[:last]
	} else {
		w = newWorker(f)
	}
	f.crew.coming++
	f.goroutines++
	w.arriving, w.rested, w.left = true, true, false
	go w.start()
}

func (f *Fleet) retire(w *worker) {
	if len(f.crew.unused) < maxUnused {
		f.crew.unused = append(f.crew.unused, w)
	}
	f.leave()
}

func (f *Fleet) hasSeat() bool {
	return len(f.crew.seated) < f.cfg.Workers+f.crew.surge && !f.saturated()
}

func (f *Fleet) saturated() bool {
	return len(f.crew.seated)+len(f.crew.apart) >= f.cfg.Workers+f.cfg.MaxBlocked
}

func (w *worker) join(group *[]*worker) {
	w.group, w.member = group, len(*group)
	*group = append(*group, w)
}

func (w *worker) quit() {
	group, last := *w.group, len(*w.group)-1
	group[w.member], group[last].member = group[last], w.member
	group[last] = nil
	*w.group, w.group = group[:last], nil
}

// refill takes back the worker's batch and waits to give it another. It reports
// false if the worker is to leave.
func (f *Fleet) refill(w *worker) bool {
	f.mu.lockBusily()
	more := f.awaitBatch(w) // no defer: the clock may panic while the lock is released
	f.mu.Unlock()
	w.left = !more
	return more
}

// abandon closes the fleet after a worker has failed while it was waiting.
func (f *Fleet) abandon(failure func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure, f.crew.sleeping = failure, false
	f.close()
	f.rouse(f.now())
}

func (f *Fleet) awaitBatch(w *worker) bool {
	if w.arriving {
		w.arriving = false
		f.crew.coming--
	}
	f.takeBack(w)
	for {
		if isClosed(f.ctxDone) { // here as well as in Run, so that a simulation ends at once
			f.close()
		}
		now := f.now()
		if now > f.crew.surgeEnd {
			f.crew.surge = 0
		}
		switch {
		case !f.hasSeat() || !f.agenda.due(now):
			if f.closed || !f.rest(w, now) {
				f.rouse(now)
				return false
			}
		case !w.rested && now-w.busySince > f.yieldAfter():
			f.yield(w)
		case f.claim(w, now):
			return true
		}
	}
}

// yieldAfter is longer while the sleeper leaves a processor free, since a yield then wakes a thread.
func (f *Fleet) yieldAfter() time.Duration {
	if f.crew.sleeping {
		return 3 * yieldEvery
	}
	return yieldEvery
}

func (f *Fleet) yield(w *worker) {
	w.endSpan()
	f.crew.coming++
	f.mu.Unlock()
	runtime.Gosched()
	f.mu.lockBusily()
	f.crew.coming--
	w.rested = true
}
