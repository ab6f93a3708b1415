package takt

import "time"

// vblankPacer plans frames on a display's grid.
type vblankPacer struct {
	VblankConfig
	timeout time.Duration // a preset's, in place of staleAfter
	period  time.Duration // of the display, in the latest plan

	late lateStart
	auto autoDivisor
}

// staleAfter is how long the grid is trusted without a refresh to confirm it.
const staleAfter = 75 * time.Millisecond

func (v *vblankPacer) variable() bool { return v.VariableRefresh.valid() }

// timerRate returns the rate to pace by when there is no grid.
func (v *vblankPacer) timerRate(o *outlook) Rate {
	if !v.variable() {
		return o.frameRate
	}
	// At the very top of its range a display falls back to vsync, and queues frames.
	top := Every(min(v.VariableRefresh.Interval()*100/97, maxSeconds*time.Second))
	if o.chosenRate.Interval() > top.Interval() {
		return o.chosenRate
	}
	return top
}

// plan returns the next frame, or false if the display's grid is unknown or stale.
func (v *vblankPacer) plan(o *outlook, now, ready time.Duration) (plan, bool) {
	if v.variable() {
		return plan{}, false
	}
	refresh, ok := v.Display.Refresh(now)
	if !ok || refresh.Period < shortestFrame || refresh.Period > time.Second {
		return plan{}, false
	}
	v.period = refresh.Period
	interval := v.divisor(o.chosenRate) * v.period
	timeout := v.timeout
	if timeout == 0 {
		timeout = max(staleAfter, 2*interval+v.period)
	}
	if (now - refresh.At).Abs() > timeout {
		return plan{}, false
	}

	// The grid point nearest to one interval after the last frame.
	ideal := o.stamp + interval + v.period/2
	slot := ideal - ((ideal-refresh.At-v.Offset)%v.period+v.period)%v.period
	delay, usable := time.Duration(0), v.period
	if v.LateStart && v.late.measured() {
		delay, usable = v.late.delay(interval), interval
	}
	// Work that overran moves the frame to a later refresh. A late wake does too, but the
	// frame then starts at once: if it waited again, wakes that are always late would stop the game.
	slot = v.stillUsable(slot, usable, ready)
	deadline := slot + delay
	slot = v.stillUsable(slot, usable, now)
	return plan{deadline: max(deadline, min(slot, now)), stamp: slot, interval: interval, kind: onVblank}, true
}

// stillUsable returns the first grid point from slot that is less than usable before now.
func (v *vblankPacer) stillUsable(slot, usable, now time.Duration) time.Duration {
	if overdue := now - slot - usable; overdue >= 0 {
		slot += (overdue/v.period + 1) * v.period
	}
	return slot
}

func (v *vblankPacer) divisor(chosen Rate) time.Duration {
	divisor := time.Duration(v.Divisor)
	if divisor == 0 {
		divisor = max((chosen.Interval()+v.period/2)/v.period, 1)
	}
	return divisor + time.Duration(v.auto.extra)
}

// ended learns from a frame that was planned on the grid.
func (v *vblankPacer) ended(planned *plan, t *Timing) {
	v.late.add(t.Update + t.Draw)
	if v.AutoDivisor {
		v.auto.add(planned, t, v.period)
	}
}
