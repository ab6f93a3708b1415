package fleet

import (
	"math/bits"
	"time"
)

// Stats is a snapshot of a fleet. Its totals include loops that have stopped, and
// a tick or call joins them when it ends.
type Stats struct {
	// Workers is [Config.Workers], with the default filled in.
	Workers int
	// Loops have been added and not stopped. Of those, PausedLoops are paused and
	// SleepingLoops asleep. A loop can be both.
	Loops, PausedLoops, SleepingLoops int
	// BlockedLoops count against [Config.MaxBlocked] now. Each is in a tick or a call
	// that has blocked or is slow, or did so lately. Of those, SlowLoops are slow.
	BlockedLoops, SlowLoops int
	// Load is as [Fleet.Load], and MaxLoad as [Config.MaxLoad].
	Load, MaxLoad float64
	// Draining is set once [Fleet.Drain] has been called.
	Draining bool

	// Ticks have run, and DroppedTicks were given up at a loop's backlog limit.
	Ticks, DroppedTicks int64
	// OwedTicks are due from loops that have been in one tick or call for over 250 ms. They are not dropped until it returns.
	OwedTicks int64
	// Calls are the functions from Post and Call that have run, and RefusedCalls found a full mailbox.
	Calls, RefusedCalls int64
	// Busy is the real time spent in ticks and calls, summed over all loops. Blocked is
	// the part of it that they were found to be waiting.
	Busy, Blocked time.Duration
	// Admitted counts the loops that [Fleet.Admit] has taken, and Refused those that it had no room for.
	Admitted, Refused int64
	// Incidents counts the incidents of each kind, those not reported too.
	Incidents map[Kind]int64

	// Lateness is a cumulative histogram of how long after they were due ticks
	// began. Its bounds double from 125 µs to about a second.
	Lateness []LateTicks
	// LateSeconds is the sum of every tick's lateness.
	LateSeconds float64
	// TickCost is how long ticks took, blocked or not. CallWait is from a Post or a Call until its function began.
	TickCost, CallWait Histogram
}

// LateTicks is the number of ticks that began within a time of being due.
type LateTicks struct {
	Within time.Duration
	Ticks  int64
}

const (
	firstLateBound = 125 * time.Microsecond
	lateBounds     = 14
)

// books is what a fleet keeps in order to draw up Stats.
type books struct {
	loops, paused, asleep int
	demand                int64 // the sum of the loops' shares
	casualWork            decaying

	late              [lateBounds + 1]int64 // the last is beyond every bound
	lateSum           float64               // nanoseconds; an overloaded fleet would overflow a Duration in hours
	busy, blocked     time.Duration
	dropped, calls    int64
	admitted, refused int64
	incidents         [Costly + 1]int64
	costs             times
}

func (b *books) countTick(late time.Duration) {
	b.late[min(bits.Len64(uint64(max(late-1, 0)/firstLateBound)), lateBounds)]++
	b.lateSum += float64(late)
}

func (b *books) countSleep(begins bool) {
	if begins {
		b.asleep++
	} else {
		b.asleep--
	}
}

// Stats returns a snapshot. It takes the same time however many loops there are.
func (f *Fleet) Stats() Stats {
	f.mu.Lock()
	b, blocked, slow, load, draining := f.books, len(f.crew.apart), f.crew.slow, f.load(), f.draining
	_, owed := f.hung()
	f.mu.Unlock()

	s := Stats{
		Workers:       f.cfg.Workers,
		Loops:         b.loops,
		PausedLoops:   b.paused,
		SleepingLoops: b.asleep,
		BlockedLoops:  blocked,
		SlowLoops:     slow,
		Load:          load,
		MaxLoad:       f.cfg.MaxLoad,
		DroppedTicks:  b.dropped,
		OwedTicks:     owed,
		Calls:         b.calls,
		RefusedCalls:  f.refusedCalls.Load(),
		TickCost:      b.costs.histogram(),
		CallWait:      f.callWaits.histogram(),
		Blocked:       b.blocked,
		Busy:          b.busy,
		Admitted:      b.admitted,
		Refused:       b.refused,
		Draining:      draining,
		Incidents:     map[Kind]int64{},
		LateSeconds:   b.lateSum / float64(time.Second),
	}
	for kind, count := range b.incidents {
		s.Incidents[Kind(kind)] = count
	}
	for i, ticks := range b.late {
		s.Ticks += ticks
		if i < lateBounds {
			s.Lateness = append(s.Lateness, LateTicks{firstLateBound << i, s.Ticks})
		}
	}
	return s
}
