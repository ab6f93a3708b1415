package fleet

import (
	"time"

	"github.com/takt/takt/fleet/internal/load"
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
	// that has blocked or is slow, or did so lately. SlowLoops have been in theirs for over [Config.SlowTick].
	BlockedLoops, SlowLoops int
	// HungLoops have been in one tick, call or OnStop for over 250 ms, awake or not.
	HungLoops int
	// Load is as [Fleet.Load], and MaxLoad as [Config.MaxLoad].
	Load, MaxLoad float64
	// Full is set while there is no room for another loop like the latest that Add or Admit was given.
	Full bool
	// Draining is set once [Fleet.Drain] has been called, and Closed once the fleet has begun to shut down.
	Draining, Closed bool

	// Ticks have run, and DroppedTicks were given up at a loop's backlog limit.
	Ticks, DroppedTicks int64
	// LateTicks are those of Ticks that began a whole interval or more after they were due.
	LateTicks int64
	// Hangs counts the ticks, calls and OnStops that took over 250 ms, and have ended.
	Hangs int64
	// OwedTicks are due from the hung loops. They are not dropped until the hang ends.
	OwedTicks int64
	// Calls are the functions from Post and Call that have run, and RefusedCalls found a full mailbox.
	Calls, RefusedCalls int64
	// Busy is the real time spent in ticks and calls, summed over all loops. Blocked is
	// the part of it that they were found to be waiting.
	Busy, Blocked time.Duration
	// Admitted counts the loops that [Fleet.Admit] has taken, and Refused those that it had no room for.
	Admitted, Refused int64
	// Added counts every loop that has started, by Add or by Admit.
	Added int64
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

// Histogram counts times.
type Histogram struct {
	// Buckets are cumulative. Their bounds double from about 4 µs to about a second.
	Buckets []Bucket
	// Count includes the times beyond every bound, and Seconds is the sum of all.
	Count   int64
	Seconds float64
}

// Bucket is the number of times that were within a bound.
type Bucket struct {
	Within time.Duration
	Count  int64
}

// Stats returns a snapshot. It takes the same time however many loops there are.
func (f *Fleet) Stats() Stats {
	f.mu.Lock()
	defer f.mu.Unlock()
	b, now := f.books, f.mu.Now()
	lateness := histogramOf(&b.Lateness)
	s := Stats{
		Workers:       f.cfg.Workers,
		Loops:         b.Matches,
		PausedLoops:   b.Paused,
		SleepingLoops: b.Asleep,
		BlockedLoops:  f.pool.Detached(),
		Load:          f.load(),
		MaxLoad:       f.cfg.MaxLoad,
		Draining:      f.draining,
		Closed:        f.closed,
		Full:          f.isFull(),
		LateTicks:     b.LateTicks,
		Hangs:         b.Hangs,
		Added:         b.Added,
		Ticks:         lateness.Count,
		DroppedTicks:  b.DroppedTicks,
		Calls:         b.CallWait.Count,
		RefusedCalls:  b.RefusedCalls,
		Busy:          b.Busy,
		Blocked:       b.Blocked,
		Admitted:      b.Admitted,
		Refused:       b.Refused,
		Incidents:     map[Kind]int64{},
		LateSeconds:   lateness.Seconds,
		TickCost:      histogramOf(&b.TickCost),
		CallWait:      histogramOf(&b.CallWait),
	}
	for _, bucket := range lateness.Buckets {
		s.Lateness = append(s.Lateness, LateTicks{bucket.Within, bucket.Count})
	}
	for kind, count := range f.incidents.counts {
		s.Incidents[Kind(kind)] = count
	}
	for range f.inTurnForOver(f.cfg.SlowTick) {
		s.SlowLoops++
	}
	for l := range f.hung() {
		s.HungLoops++
		s.OwedTicks += l.clock.Owed(now)
	}
	return s
}

func histogramOf(times *load.Times) Histogram {
	h := Histogram{Count: times.Count, Seconds: times.Nanoseconds / float64(time.Second)}
	for bound, count := range times.Cumulative() {
		h.Buckets = append(h.Buckets, Bucket{bound, count})
	}
	return h
}
