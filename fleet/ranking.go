package fleet

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/fleet/internal/load"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
)

// LoopStats is a snapshot of one loop.
type LoopStats struct {
	Loop *Loop
	// Load is the loop's part of [Fleet.Load], with its Reserve and its calls.
	Load float64
	// Cost is the mean work of roughly its last 32 ticks, without time found off the CPU.
	// Before the first it is [LoopConfig.Cost], or the fleet's usual one.
	Cost time.Duration
	// Lateness is the mean of how long after they were due those ticks began.
	Lateness time.Duration
	// Blocked is how long its ticks and calls were found to be waiting, since it was added.
	Blocked time.Duration
	// These are as in [Stats], since it was added.
	Ticks, LateTicks, DroppedTicks, Hangs int64
	// OwedTicks are due and have not begun. They mount up while a tick hangs.
	OwedTicks int64
	// Behind is how long the oldest of those has waited, if it is late and that is over 250 ms.
	Behind time.Duration
	// Paused and Asleep are false once it has stopped.
	Paused, Asleep bool
	// HungFor is how long it has been in its present tick, call or OnStop, if that is over 250 ms.
	HungFor time.Duration
	// RefusedCalls found its mailbox full, since it was added.
	RefusedCalls int64
	// WorstTick is its longest of about the last minute, which may be a slow one that is still running. It is zero if none took 20 µs.
	WorstTick TimedTick
}

// TimedTick is how long one tick took.
type TimedTick struct {
	Index int64
	// At is when it began, on the clock of [Fleet.Now].
	At   time.Duration
	Took time.Duration
	// Zone is the [Loop.Zone] that took half of that or more, if any did.
	Zone string
}

// Stats returns a snapshot.
func (l *Loop) Stats() LoopStats {
	now := l.lock()
	defer l.unlock()
	return l.stats(now)
}

// LoopStats yields a snapshot of each loop that has not ended, in no order. Unlike [Fleet.Loops], that includes
// one that has stopped and is still in a tick or its OnStop. It visits a few at a time, so ticks go on meanwhile.
func (f *Fleet) LoopStats() iter.Seq[LoopStats] {
	return func(yield func(LoopStats) bool) {
		var snapshots []LoopStats
		for some := range f.inGroups() {
			snapshots = snapshots[:0]
			f.mu.Lock()
			for _, l := range some {
				if !l.ending.ended {
					l.commitTurn()
					snapshots = append(snapshots, l.stats(f.mu.Now()))
				}
			}
			f.mu.Unlock()
			for _, s := range snapshots {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// inGroups takes the lock. It returns the loops that have not ended, in groups that are quick to visit under the lock.
func (f *Fleet) inGroups() iter.Seq[[]*Loop] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Chunk(slices.Clone(f.loops), 256)
}

func (l *Loop) stats(now time.Duration) LoopStats {
	return LoopStats{
		Loop:         l,
		Load:         l.fleet.books.LoadOf(&l.account, now),
		Cost:         l.account.Cost(),
		Lateness:     l.account.Lateness(),
		Blocked:      l.account.Blocked,
		Ticks:        l.account.Ticks,
		LateTicks:    l.account.LateTicks,
		DroppedTicks: l.clock.Dropped(),
		Hangs:        l.account.Hangs,
		Behind:       l.behind(now),
		Paused:       l.clock.Paused() && !l.stopped(),
		Asleep:       l.clock.Asleep() && !l.stopped(),
		OwedTicks:    l.clock.Owed(now),
		HungFor:      l.hungFor(now),
		RefusedCalls: l.mailbox.Refused(),
		WorstTick:    l.worstTick(now),
	}
}

// noteLength enters a tick that has ended among those that may be the worst.
func (l *Loop) noteLength(job *workers.Job[turn]) {
	if job.Took < load.ShortestWorst {
		return
	}
	if listed := l.account.NoteLength(job.Task.tick.Index, job.Began, job.Took); listed != nil {
		listed.Zone = l.zones.Load().blame(job.Took)
	}
}

func (l *Loop) worstTick(now time.Duration) TimedTick {
	worst, soFar := TimedTick(l.account.Worst(now)), l.turnSoFar(now)
	if soFar > max(worst.Took, l.fleet.cfg.SlowTick) && l.job.Task.lane != schedule.Mail {
		return TimedTick{Index: l.job.Task.tick.Index, At: l.job.Began, Took: soFar, Zone: l.zones.Load().blame(soFar)}
	}
	return worst
}

// Costliest returns up to n loops, those whose ticks and calls do the most work in a
// second, costliest first. A Reserve and time blocked are not work, and nor are the
// ticks that a pause or a sleep leaves out. It visits every loop, a few at a time, so ticks go on meanwhile.
func (f *Fleet) Costliest(n int) []LoopStats {
	return f.highest(n, func(l *Loop, now time.Duration) float64 { return l.account.Work(now) })
}

// Slowest is like Costliest, but ranks by [LoopStats.WorstTick], or by [LoopStats.HungFor] if that is more.
// It finds a match that had one long tick.
func (f *Fleet) Slowest(n int) []LoopStats {
	return f.highest(n, func(l *Loop, now time.Duration) float64 {
		return float64(max(l.worstTick(now).Took, l.hungFor(now)))
	})
}

// highest takes the lock, for a few loops at a time.
func (f *Fleet) highest(n int, measure func(l *Loop, now time.Duration) float64) []LoopStats {
	type entry struct {
		loop  *Loop
		score float64
	}
	// Sorting every loop would cost more than visiting them all. So the list is cut back to n
	// whenever it has doubled, and a loop must then beat the best that was cut to get in.
	var ranked []entry
	n, toBeat := max(n, 0), math.Inf(-1)
	keepBest := func() {
		slices.SortFunc(ranked, func(a, b entry) int { return cmp.Compare(b.score, a.score) })
		if len(ranked) > n {
			ranked, toBeat = ranked[:n], ranked[n].score
		}
	}
	for some := range f.inGroups() {
		f.mu.Lock()
		now := f.mu.Now()
		for _, l := range some {
			if score := measure(l, now); score > toBeat && (!l.stopped() || l.hungFor(now) > 0) {
				ranked = append(ranked, entry{l, score})
			}
		}
		f.mu.Unlock()
		if len(ranked)/2 > n {
			keepBest()
		}
	}
	keepBest()

	var top []LoopStats
	for _, e := range ranked {
		top = append(top, e.loop.Stats())
	}
	return top
}
