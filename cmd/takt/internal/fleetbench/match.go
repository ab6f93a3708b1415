package fleetbench

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/takt/takt/fleet"
)

// arena is one round's matches, and what they need to measure themselves.
type arena struct {
	workload
	matches  []match
	epoch    time.Time
	readCost time.Duration // of the clock: a span between readings leaves out one of them
	stride   int64         // one tick in so many has its lateness kept
	window   time.Duration
	ticks    int64 // that each match has due in the window

	opens      atomic.Int64 // when the window does
	timing     atomic.Bool  // the process's CPU is being counted
	fleetEpoch time.Duration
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
	a.readCost = a.timeReading()
	kept := int((ticks + stride - 1) / stride)
	samples := make([]time.Duration, w.loops*kept)
	clear(samples) // takes the page faults now
	for i := range a.matches {
		m := &a.matches[i]
		*m = match{late: samples[i*kept : i*kept : (i+1)*kept], untilKept: int64(i) % stride}
		m.fleetTick = func(tick fleet.Tick) error {
			a.tick(m, a.fleetEpoch+tick.Due)
			return nil
		}
	}
	return a
}

func (a *arena) now() time.Duration { return time.Since(a.epoch) }

// timeReading returns what a reading of the clock costs at best.
func (a *arena) timeReading() time.Duration {
	const tries, readings = 16, 256
	best := time.Duration(never)
	for range tries {
		began, now := a.now(), time.Duration(0)
		for range readings {
			now = a.now()
		}
		best = min(best, now-began)
	}
	return best / readings
}

// tick spins for the workload's cost. It touches the match only within that time,
// so that fetching it and keeping its books do not count as overhead.
func (a *arena) tick(m *match, due time.Duration) {
	began := a.now()
	since := due - time.Duration(a.opens.Load())
	timing := a.timing.Load()
	if !timing && (since < -warmUp || since >= a.window) {
		return
	}
	if since >= 0 && since < a.window && m.ran < a.ticks {
		m.ran++
		if m.untilKept--; m.untilKept < 0 {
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
		m.timedWork += min(now-began, a.cost+overshoot) + a.readCost
	}
}
