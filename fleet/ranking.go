package fleet

import (
	"cmp"
	"slices"
	"time"
)

// LoopStats is a snapshot of one loop.
type LoopStats struct {
	Loop *Loop
	// Load is the loop's part of [Fleet.Load], with its Reserve and its calls.
	Load float64
	// Cost is the mean work of roughly its last 32 ticks, without time found blocked.
	// Before the first it is [LoopConfig.Cost].
	Cost time.Duration
	// Lateness is the mean of how long after they were due those ticks began.
	Lateness time.Duration
	// Blocked is how long its ticks and calls were found to be waiting, since it was added.
	Blocked time.Duration
	// DroppedTicks were given up at its backlog limit, since it was added.
	DroppedTicks int64
}

// Stats returns a snapshot.
func (l *Loop) Stats() LoopStats {
	l.fleet.mu.Lock()
	defer l.fleet.mu.Unlock()
	return l.stats()
}

func (l *Loop) stats() LoopStats {
	s := LoopStats{
		Loop: l, Load: l.fleet.loadOf(float64(l.share) + l.casualWork()),
		Cost: time.Duration(l.cost), Lateness: time.Duration(l.late), DroppedTicks: l.Ledger().DroppedTicks,
	}
	if x := l.extras.Load(); x != nil {
		s.Blocked = x.blocked
	}
	return s
}

func (l *Loop) casualWork() float64 {
	if x := l.extras.Load(); x != nil && x.casualWork.sum > 0 {
		return x.casualWork.at(l.fleet.now())
	}
	return 0
}

// Costliest returns up to n loops, those whose ticks and calls do the most work in a
// second, costliest first. A Reserve and time blocked are not work, and nor are the
// ticks that a pause or a sleep leaves out. It visits every loop, a few at a time, so ticks go on meanwhile.
func (f *Fleet) Costliest(n int) []LoopStats {
	type entry struct {
		loop *Loop
		work float64
	}
	f.mu.Lock()
	loops := slices.Clone(f.loops)
	f.mu.Unlock()

	const atOnce = 256
	ranked := make([]entry, 0, len(loops))
	for some := range slices.Chunk(loops, atOnce) {
		f.mu.Lock()
		for _, l := range some {
			if !l.stopped {
				ranked = append(ranked, entry{l, l.work()})
			}
		}
		f.mu.Unlock()
	}
	slices.SortFunc(ranked, func(a, b entry) int { return cmp.Compare(b.work, a.work) })

	var costliest []LoopStats
	for _, e := range ranked[:min(max(n, 0), len(ranked))] {
		costliest = append(costliest, e.loop.Stats())
	}
	return costliest
}

// work returns the nanoseconds a second that the loop's ticks and calls ask for.
func (l *Loop) work() float64 {
	if l.paused || l.asleep {
		return l.casualWork()
	}
	return float64(l.cost)/l.interval.Seconds() + l.casualWork()
}
