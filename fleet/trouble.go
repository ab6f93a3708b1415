package fleet

import "time"

// trouble notices that ticks are being dropped or are late, whatever the cause. Costs alone
// miss a machine that is starved of CPU, and matches that queue for a database.
type trouble struct {
	// Of the ticks since began.
	began, latest      time.Duration
	ran, late, dropped int64

	until time.Duration
	load  float64 // until then: the ticks that fell due, for each that ran
}

const (
	troubleWindow, troubleLasts = 500 * time.Millisecond, 2 * time.Second
	// It takes one tick in mostDropped, or one loop in mostHung. A single bad match is an incident, and no lack of room.
	mostDropped, mostHung = 100, 10
	highestTroubleLoad    = 10
)

func (t *trouble) countBehind(turn *turn, now time.Duration) {
	t.dropped, t.latest = t.dropped+turn.dropped, now
	if turn.late >= turn.loop.interval {
		t.late++
	}
}

// review judges a window that has ended.
func (t *trouble) review(now time.Duration) {
	if now-t.began < troubleWindow {
		return
	}
	if t.dropped*mostDropped > t.ran+t.dropped || 2*t.late > t.ran {
		t.until, t.load = t.latest+troubleLasts, min(1+float64(t.dropped)/float64(max(t.ran, 1)), highestTroubleLoad)
	}
	t.began, t.ran, t.late, t.dropped = now, 0, 0, 0
}

// troubleLoad returns what the load is at least, which is 1 or more. It is 0 if there is no trouble.
func (f *Fleet) troubleLoad() float64 {
	now := f.now()
	f.trouble.review(now)
	if now < f.trouble.until {
		return f.trouble.load
	}
	if hung, _ := f.hung(); hung*mostHung > f.books.loops {
		return 1
	}
	return 0
}

// hung returns how many loops have been in one turn for long, and the ticks that have fallen due meanwhile.
func (f *Fleet) hung() (loops int, owed int64) {
	for _, w := range f.crew.apart {
		if took := f.now() - w.began; took > stuckAfter {
			if ticks := w.batch[w.held].loop.owed(f.now()); ticks > 0 {
				loops, owed = loops+1, owed+ticks
			}
		}
	}
	return loops, owed
}

// owed returns the ticks that are due and have not begun, whether or not they will be dropped.
func (l *Loop) owed(now time.Duration) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.paused || l.asleep || l.stopped {
		return 0
	}
	return l.glider().DueBy(now)
}
