package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Vblank is takt.VblankConfig.
type Vblank struct {
	// Refresh asks the display for a point of its grid, and its period.
	Refresh                func(now time.Duration) (at, period time.Duration, ok bool)
	Divisor                int
	Offset                 time.Duration
	LateStart, AutoDivisor bool
	VariableRefresh        engine.Rate
}

// MaxDivisor is the most refreshes that a frame can be given.
const MaxDivisor = 16

// vblankPacer plans frames on a display's grid.
type vblankPacer struct {
	Vblank
	timeout time.Duration // a preset's, in place of staleAfter
	period  time.Duration // of the display, in the latest Plan

	late lateStart
	auto autoDivisor
}

// staleAfter is how long the grid is trusted without a refresh to confirm it.
const staleAfter = 75 * time.Millisecond

func (v *vblankPacer) variable() bool { return v.VariableRefresh.Valid() }

// timerRate returns the rate to pace by when there is no grid.
func (v *vblankPacer) timerRate(o *engine.Outlook) engine.Rate {
	if !v.variable() {
		return o.FrameRate
	}
	// At the very top of its range a display falls back to vsync, and queues frames.
	top := engine.Every(min(v.VariableRefresh.Interval()*100/97, engine.MaxSeconds*time.Second))
	if o.ChosenRate.Interval() > top.Interval() {
		return o.ChosenRate
	}
	return top
}

// plan returns the next frame, or false if the display's grid is unknown or stale.
func (v *vblankPacer) plan(o *engine.Outlook, now, ready time.Duration) (Plan, bool) {
	if v.variable() {
		return Plan{}, false
	}
	refreshedAt, period, ok := v.Refresh(now)
	if !ok || period < shortestFrame || period > time.Second {
		return Plan{}, false
	}
	v.period = period
	interval := v.divisor(o.ChosenRate) * v.period
	timeout := v.timeout
	if timeout == 0 {
		timeout = max(staleAfter, 2*interval+v.period)
	}
	if (now - refreshedAt).Abs() > timeout {
		return Plan{}, false
	}

	// The grid point nearest to one interval after the last frame.
	ideal := o.Stamp + interval + v.period/2
	slot := ideal - ((ideal-refreshedAt-v.Offset)%v.period+v.period)%v.period
	delay, usable := time.Duration(0), v.period
	if v.LateStart && v.late.measured() {
		delay, usable = v.late.delay(interval), interval
	}
	// Work that overran moves the frame to a later refresh. A late wake does too, but the
	// frame then starts at once: if it waited again, wakes that are always late would stop the game.
	slot = v.stillUsable(slot, usable, ready)
	deadline := slot + delay
	slot = v.stillUsable(slot, usable, now)
	return Plan{Deadline: max(deadline, min(slot, now)), Stamp: slot, Interval: interval, Kind: OnVblank}, true
}

// stillUsable returns the first grid point from slot that is less than usable before now.
func (v *vblankPacer) stillUsable(slot, usable, now time.Duration) time.Duration {
	if overdue := now - slot - usable; overdue >= 0 {
		slot += (overdue/v.period + 1) * v.period
	}
	return slot
}

func (v *vblankPacer) divisor(chosen engine.Rate) time.Duration {
	divisor := time.Duration(v.Divisor)
	if divisor == 0 {
		divisor = max((chosen.Interval()+v.period/2)/v.period, 1)
	}
	return divisor + time.Duration(v.auto.extra)
}

// ended learns from a frame that was planned on the grid.
func (v *vblankPacer) ended(planned *Plan, t *Timing) {
	v.late.add(t.Work)
	if v.AutoDivisor {
		v.auto.add(planned, t, v.period)
	}
}
