package takt

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// NextTick returns the earliest stamp at which Advance will have a tick due. It
// is the last stamp if ticks are waiting, and one frame later under a policy that
// ticks on every frame. It reports false while no tick is coming: before the
// first call of Advance, when paused, at the tick limit, and at a scale that stays at zero.
//
// It can be early while several scales are on ramps, and before the frame that applies a
// Reset or a new tick rate: call Advance then, and ask again. Under [Config.MaxCatchUp]
// it spaces owed ticks evenly. Under [PaceHost] it is an estimate, since stamps are filtered.
func (s *Stepper) NextTick() (time.Duration, bool) { return s.nextTick(&noConditions) }

func (s *Stepper) nextTick(c *conditions) (time.Duration, bool) {
	switch {
	case !s.started:
		return 0, false
	case s.plain && !s.controls.changed && !c.changed: // so nothing is paused or forced
		return wide.Add(s.stamp, s.due.untilTick(s.scale, s.tickRate)), true
	case s.forcing():
		return s.stamp, true
	case s.controls.stopped(c) || s.room() == 0:
		return 0, false
	case s.controls.changed || c.changed:
		return s.previewTick(c)
	}
	return s.stampAfter(s.untilTick(s.scale))
}

// previewTick applies the waiting controls to a copy, with the code that Advance uses.
func (s *Stepper) previewTick(c *conditions) (time.Duration, bool) {
	preview, limit := *s, speedLimit{}
	if s.limit != nil {
		limit = *s.limit
		preview.limit = &limit
	}
	preview.applyControls(c, &Frame{}, 0)
	if s.controls.scales().ramping() && s.demand.ByTheClock() {
		return s.stampAfter(preview.untilTickInRamp())
	}
	return s.stampAfter(preview.untilTick(s.controls.scales().peak()))
}

// never is the wait for a tick that is not coming.
const never time.Duration = -1

func (s *Stepper) stampAfter(wait time.Duration) (time.Duration, bool) {
	if wait == never {
		return 0, false
	}
	if frozen := s.controls.frozenFor(); frozen > 0 {
		wait = wide.Add(frozen, max(wait, 1))
	}
	return wide.Add(s.stamp, wait), true
}

// untilTick returns the length of the shortest frame that runs a tick at this scale.
func (s *Stepper) untilTick(scale ratio) time.Duration {
	switch {
	case scale == 0 && s.rules.TickCap > 0 && s.due.whole > 0 && s.limit == nil:
		return 0 // the queue drains at any scale
	case scale == 0 && !s.fixedClock():
		return never
	case !s.demand.ByTheClock():
		return s.frameRate.Duration(1)
	}
	wait := s.due.untilTick(scale, s.tickRate)
	if s.limit != nil {
		wait = max(wait, s.limit.untilAllowed(s.justTicked, scale, s.tickRate))
	}
	return wait
}

// untilTickInRamp searches for the shortest frame that runs a tick, because in a ramp
// a frame's scale depends on its length.
func (s *Stepper) untilTickInRamp() time.Duration {
	ticksWithin := func(length time.Duration) bool {
		wait := s.untilTick(s.controls.scales().preview(length))
		return wait != never && wait <= length
	}
	tooShort, enough := time.Duration(-1), s.step
	for !ticksWithin(enough) {
		if enough == math.MaxInt64 {
			return never
		}
		tooShort, enough = enough, wide.Mul(enough, 2)
	}
	for enough-tooShort > 1 {
		if middle := tooShort + (enough-tooShort)/2; ticksWithin(middle) {
			enough = middle
		} else {
			tooShort = middle
		}
	}
	return enough
}
