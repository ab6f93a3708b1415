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
	// OwedTicks are due and have not begun. They mount up while a tick hangs.
	OwedTicks int64
	// RefusedCalls found its mailbox full, since it was added.
	RefusedCalls int64
	// WorstTick is its longest of about the last minute, which may be a slow one that is still running. It is zero if none took 20 µs.
	WorstTick TimedTick
}

// TimedTick is how long one tick took.
type TimedTick struct {
	Index int64
	// At is when it began, on the clock of [Fleet.Now], to within a few milliseconds.
	At   time.Duration
	Took time.Duration
	// Zone is the [Loop.Zone] that took half of that or more, if any did.
	Zone string
}

// To keep a shorter tick than shortestWorst would be much of its overhead.
const worstLasts, shortestWorst = time.Minute, 20 * time.Microsecond

// noteLength keeps the worst recent tick.
func (l *Loop) noteLength(t *turn, now time.Duration) {
	if t.took < shortestWorst || float32(t.took) <= l.worst && l.worstAt.ago(now) < worstLasts {
		return
	}
	l.worst, l.worstAt, l.worstIndex = float32(t.took), momentOf(now-t.took), uint32(t.index)
	if x := l.extras.Load(); x != nil {
		x.worstZone = l.zoneToBlame(t.took)
	}
}

func (l *Loop) recentWorst() float64 { return float64(max(l.worstEnded(), l.slowTickSoFar())) }

func (l *Loop) worstEnded() time.Duration {
	if l.worstAt.ago(l.fleet.now()) >= worstLasts {
		return 0
	}
	return time.Duration(l.worst)
}

func (l *Loop) slowTickSoFar() time.Duration {
	if x := l.extras.Load(); x != nil && x.inSlowTick {
		return l.fleet.now() - x.slowTickBegan
	}
	return 0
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
	now := l.fleet.now()
	running := l.slowTickSoFar()
	runningZone := l.zoneToBlame(running)
	s.OwedTicks = l.owed(now)
	l.mu.Lock()
	defer l.mu.Unlock()
	var zone string
	if x := l.extras.Load(); x != nil {
		s.Blocked, s.RefusedCalls, zone = x.blocked, x.mailbox.refused, x.worstZone
	}
	switch _, last := l.glider().Position(); {
	case running > l.worstEnded():
		s.WorstTick = TimedTick{last, now - running, running, runningZone}
	case l.worstEnded() > 0:
		s.WorstTick = TimedTick{last - int64(uint32(last)-l.worstIndex), now.Truncate(time.Millisecond) - l.worstAt.ago(now), time.Duration(l.worst), zone}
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
func (f *Fleet) Costliest(n int) []LoopStats { return f.highest(n, (*Loop).work) }

// Slowest is like Costliest, but ranks by [LoopStats.WorstTick]. It finds a match that had one long tick.
func (f *Fleet) Slowest(n int) []LoopStats { return f.highest(n, (*Loop).recentWorst) }

func (f *Fleet) highest(n int, measure func(*Loop) float64) []LoopStats {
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
				ranked = append(ranked, entry{l, measure(l)})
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
