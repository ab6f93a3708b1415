package fleetbench

import (
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/takt/takt/fleet"
)

// arena is one round's matches, and what they need to measure themselves.
type arena struct {
	workload
	matches []match
	byPhase []*match // shuffled, as a real server's matches lie in no order in memory
	epoch   time.Time
	stride  int64 // one tick in so many has its lateness kept
	window  time.Duration
	ticks   int64 // that each match has due in the window

	opens      atomic.Int64 // when the window does
	timing     atomic.Bool  // the process's CPU is being counted
	fleetEpoch atomic.Int64
}

// match is the same stand-in for a game under every design.
type match struct {
	fleetTick func(fleet.Tick) error // made here so that it is not charged to the fleet
	loop      *fleet.Loop
	late      []time.Duration
	untilKept int64
	ran       int64 // of the ticks due in the window

	timedTicks int64
	timedWork  time.Duration
}

const (
	never  = math.MaxInt64 / 2
	warmUp = 200 * time.Millisecond
)

func newArena(w workload, ticks, stride int64) *arena {
	a := &arena{
		workload: w,
		matches:  make([]match, w.loops),
		epoch:    time.Now(),
		stride:   stride,
		ticks:    ticks,
		window:   max(w.rate.Duration(ticks), time.Duration(ticks)*w.rate.Interval()), // a ticker rounds its interval
	}
	a.opens.Store(never)
	kept := int((ticks + stride - 1) / stride)
	samples := make([]time.Duration, w.loops*kept)
	clear(samples) // takes the page faults now
	for i := range a.matches {
		m := &a.matches[i]
		*m = match{late: samples[i*kept : i*kept : (i+1)*kept], untilKept: int64(i) % stride}
		a.byPhase = append(a.byPhase, m)
	}
	rand.Shuffle(w.loops, func(i, j int) { a.byPhase[i], a.byPhase[j] = a.byPhase[j], a.byPhase[i] })
	for _, m := range a.byPhase { // in the order of Add, as a server would make them
		m.fleetTick = func(tick fleet.Tick) error {
			a.tick(m, time.Duration(a.fleetEpoch.Load())+tick.Due)
			return nil
		}
	}
	return a
}

func (a *arena) now() time.Duration { return time.Since(a.epoch) }

// phase returns the place of match i when all are spread evenly over span.
func (a *arena) phase(i int, span time.Duration) time.Duration {
	return span * time.Duration(i) / time.Duration(a.loops)
}

// tick spins for the workload's cost. Only the spin counts as work: fetching the
// match is overhead, and a design can hide it or not.
func (a *arena) tick(m *match, due time.Duration) {
	since := due - time.Duration(a.opens.Load())
	timing := a.timing.Load()
	if !timing && (since < -warmUp || since >= a.window) {
		return
	}
	counts := m.ran < a.ticks && since >= 0 && since < a.window
	began := a.now()
	if counts {
		m.ran++
		m.untilKept--
		if m.untilKept < 0 {
			m.late, m.untilKept = append(m.late, max(began-due, 0)), a.stride-1
		}
	}
	now := a.now()
	for now-began < a.cost {
		now = a.now()
	}
	if timing {
		const overshoot = time.Microsecond // more than this was time off the CPU
		m.timedTicks++
		m.timedWork += min(now-began, a.cost+overshoot)
	}
}
