package fleet

import (
	"math/bits"
	"time"
)

// Stats is a snapshot of a fleet. Its totals include loops that have stopped, and
// a turn joins them when it ends.
type Stats struct {
	// Workers is [Config.Workers], with the default filled in.
	Workers int
	// Loops have been added and not stopped. Of those, PausedLoops are paused.
	Loops, PausedLoops int
	// SlowLoops are in a slow turn now, each on a goroutine of its own.
	SlowLoops int
	// Load is as [Fleet.Load], and MaxLoad as [Config.MaxLoad].
	Load, MaxLoad float64

	// Ticks have run, and DroppedTicks were given up at a loop's backlog limit.
	Ticks, DroppedTicks int64
	// Busy is the time spent in ticks, summed over all loops.
	Busy time.Duration
	// Refused counts the loops that [Fleet.Admit] had no room for.
	Refused int64
	// Incidents counts the incidents of each kind.
	Incidents map[Kind]int64

	// Lateness is a cumulative histogram of how long after they were due ticks
	// began. Its bounds double from 125 µs to about a second.
	Lateness []LateTicks
	// LateSeconds is the sum of every tick's lateness.
	LateSeconds float64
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

// tally is what a worker counts without the lock.
type tally struct {
	late    [lateBounds + 1]int64 // the last is beyond every bound
	lateSum float64               // nanoseconds; an overloaded fleet would overflow a Duration in hours
	dropped int64
	busy    time.Duration
}

func (t *tally) count(late time.Duration) {
	t.late[min(bits.Len64(uint64(max(late-1, 0)/firstLateBound)), lateBounds)]++
	t.lateSum += float64(late)
}

// books is what a fleet keeps in order to draw up Stats.
type books struct {
	tally
	loops, paused int
	demand        int64 // the sum of the loops' shares
	refused       int64
	incidents     [Panicked + 1]int64
}

func (t *tally) add(other *tally) {
	for i, ticks := range &other.late {
		t.late[i] += ticks
	}
	t.lateSum += other.lateSum
	t.dropped += other.dropped
	t.busy += other.busy
}

// Stats returns a snapshot. It takes the same time however many loops there are.
func (f *Fleet) Stats() Stats {
	f.mu.Lock()
	b, slow, load := f.books, len(f.apart), f.loadWith(0)
	f.mu.Unlock()

	s := Stats{
		Workers:      f.cfg.Workers,
		Loops:        b.loops,
		PausedLoops:  b.paused,
		SlowLoops:    slow,
		Load:         load,
		MaxLoad:      f.cfg.MaxLoad,
		DroppedTicks: b.dropped,
		Busy:         b.busy,
		Refused:      b.refused,
		Incidents:    map[Kind]int64{},
		LateSeconds:  b.lateSum / float64(time.Second),
	}
	for kind, count := range b.incidents {
		s.Incidents[Kind(kind)] = count
	}
	for i, ticks := range b.late {
		if s.Ticks += ticks; i < lateBounds {
			s.Lateness = append(s.Lateness, LateTicks{firstLateBound << i, s.Ticks})
		}
	}
	return s
}
