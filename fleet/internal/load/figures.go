package load

import (
	"iter"
	"math/bits"
	"time"
)

// figures are a fleet's counts and totals.
type figures struct {
	Matches, Paused, Asleep  int
	Added, Admitted, Refused int64
	LateTicks, DroppedTicks  int64
	Hangs                    int64
	RefusedCalls             int64
	Busy, Blocked            time.Duration

	Lateness, TickCost, CallWait Times
}

// Times is a histogram whose bounds double, from the first up to about a second.
type Times struct {
	// Count includes the times beyond the last bound.
	Count int64
	// Nanoseconds is their sum. In an overloaded fleet, the sum of lateness would overflow a Duration in hours.
	Nanoseconds float64

	firstBound time.Duration
	buckets    [64]int64 // bucket i counts the times up to firstBound<<i that are not in an earlier one
}

func newFigures() figures {
	const firstLateBound, firstBound = 125 * time.Microsecond, 4096 * time.Nanosecond
	return figures{Lateness: Times{firstBound: firstLateBound}, TickCost: Times{firstBound: firstBound}, CallWait: Times{firstBound: firstBound}}
}

func (t *Times) add(length time.Duration) {
	bucket := 0
	if length > t.firstBound {
		bucket = bits.Len64(uint64((length - 1) / t.firstBound))
	}
	t.buckets[bucket]++
	t.Count++
	t.Nanoseconds += float64(max(length, 0))
}

// Cumulative yields each bound, and how many times were within it.
func (t *Times) Cumulative() iter.Seq2[time.Duration, int64] {
	const lastBound = 1100 * time.Millisecond
	return func(yield func(time.Duration, int64) bool) {
		var count int64
		for i := 0; t.firstBound<<i < lastBound; i++ {
			if count += t.buckets[i]; !yield(t.firstBound<<i, count) {
				return
			}
		}
	}
}

// Turn is how a tick or a posted function went.
type Turn struct {
	// Waited is how long after it was due or posted it began.
	Waited time.Duration
	// Took is how long it lasted. Work is the part of that which it spent on a processor, and
	// Blocked the part which it was found to be waiting. A stall of the process is in neither.
	Took, Work, Blocked time.Duration
	// Late and Hung are the fleet's verdicts on Waited and Took.
	Late, Hung bool
}

// CountTick records a tick that has run. The match may have stopped in it.
func (b *Books) CountTick(a *Account, t Turn, now time.Duration) {
	b.countTime(a, t)
	b.Lateness.add(t.Waited)
	b.TickCost.add(t.Took)
	a.Ticks++
	if t.Late {
		b.LateTicks++
		a.LateTicks++
	}
	if !a.isOpen() {
		return
	}
	b.trouble.countTick(t.Late && !b.isOwnFault(a), now)
	b.setOverruns(a, t.Took > a.state.Interval && !a.state.idle())
	b.measure(a, t.Work, t.Waited)
	if a.state.Asleep {
		b.addIrregular(a, t.Work, now)
	}
}

// CountDropped records ticks that a running match has given up.
func (b *Books) CountDropped(a *Account, ticks int64, now time.Duration) {
	b.DroppedTicks += ticks
	if !b.isOwnFault(a) {
		b.trouble.countDropped(ticks, now)
	}
}

// CountCall records a posted function that has run.
func (b *Books) CountCall(a *Account, t Turn, now time.Duration) {
	b.countTime(a, t)
	b.CallWait.add(t.Waited)
	if a.isOpen() {
		b.addIrregular(a, t.Work, now)
	}
}

// CountFarewell records the OnStop of a match.
func (b *Books) CountFarewell(a *Account, t Turn) { b.countTime(a, t) }

func (b *Books) countTime(a *Account, t Turn) {
	b.Busy += t.Took
	if t.Hung {
		b.Hangs++
		a.Hangs++
	}
	if t.Blocked > 0 {
		b.Blocked += t.Blocked
		a.Blocked += t.Blocked
	}
}
