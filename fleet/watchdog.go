package fleet

import (
	"slices"
	"time"
)

// watchdog finds workers that are held by a slow tick. Its timer runs only while
// there are batches to watch. It is one of Go's, since the clock takes one sleeper.
type watchdog struct {
	timer    *time.Timer
	armed    bool
	surgeEnd time.Duration // when workers beyond Config.Workers must leave
}

// maxSurge bounds the workers beyond Config.Workers.
const maxSurge = 1024

func (f *Fleet) armWatchdog(after time.Duration) {
	d := &f.watchdog
	if d.armed || f.simulated {
		return
	}
	d.armed = true
	f.goroutines++
	if d.timer == nil {
		d.timer = time.AfterFunc(after, f.watch)
	} else {
		d.timer.Reset(after)
	}
}

func (f *Fleet) disarmWatchdog() {
	if d := &f.watchdog; d.armed && d.timer.Stop() {
		d.armed = false
		f.goroutines--
	}
}

// watch is the timer's goroutine.
func (f *Fleet) watch() {
	f.mu.Lock()
	f.watchdog.armed = false
	incidents := f.replaceStuck(f.now())
	f.mu.Unlock()

	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.leave()
	}()
	for _, incident := range incidents {
		f.cfg.Report(incident)
	}
}

// replaceStuck sets apart each worker whose tick is slow, and hires two for it.
// Matches tend to block together, on one database, and doubling finds a thousand
// of them in ten rounds. The surplus leave when the fleet has caught up.
func (f *Fleet) replaceStuck(now time.Duration) (incidents []Incident) {
	limit, stuck := f.cfg.SlowTick, 0
	soonest, watching := limit, false
	f.crew = slices.DeleteFunc(f.crew, func(w *worker) bool {
		if len(w.batch) == 0 {
			return false
		}
		current := w.cursor.Load() // first, so that since is no older than this turn
		took := now - time.Duration(w.since.Load())
		if took <= limit || !w.cursor.CompareAndSwap(current, seized) {
			soonest, watching = min(soonest, limit-took+1), true
			return false
		}
		stuck++
		l := f.seize(w, int(current))
		if f.markSlow(l) {
			incidents = append(incidents, slowIncident(l, took, limit))
		}
		return true
	})
	if watching {
		f.armWatchdog(soonest)
	}
	if stuck > 0 && !f.closed {
		f.watchdog.surgeEnd = now + 2*limit
		for range min(2*stuck, f.cfg.Workers+maxSurge-len(f.crew)) {
			f.hire()
		}
	}
	return incidents
}

// seize releases all of a worker's batch but the loop that holds it.
func (f *Fleet) seize(w *worker, current int) *Loop {
	l := w.batch[current].loop
	w.apart, f.apart[l] = true, struct{}{}
	f.release(w.batch[:current])
	f.release(w.batch[current+1:])
	return l
}

// noteSlow reports a slow tick that has returned, unless the watchdog saw it first.
func (f *Fleet) noteSlow(l *Loop, took time.Duration) {
	f.mu.Lock()
	news := f.markSlow(l)
	f.mu.Unlock()
	if news {
		f.cfg.Report(slowIncident(l, took, f.cfg.SlowTick))
	}
}

// markSlow reports whether the loop has only now become slow.
func (f *Fleet) markSlow(l *Loop) bool {
	if l.slow {
		return false
	}
	l.slow = true
	f.books.incidents[Slow]++
	return true
}
