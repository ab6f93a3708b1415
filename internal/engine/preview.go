package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// NextTick returns the earliest stamp at which Advance will have a tick due, if one is coming.
func (s *Stepper) NextTick(c *Conditions) (time.Duration, bool) {
	switch {
	case !s.started:
		return 0, false
	case s.plain() && c.Unfocused == nil:
		return wide.Add(s.stamp, s.due.untilTickNear(s.step, s.tickRate)), true
	case s.forcing():
		return s.stamp, true
	case s.controls.stopped(c) || s.ticksAllowed() == 0:
		return 0, false
	case s.controls.reset || s.controls.tickRate != s.tickRate || s.effectiveFrameRate(c) != s.frameRate:
		return s.previewTick(c)

	case s.controls.rescaling():
		return s.stampAfter(s.untilScaledTick())
	}
	return s.stampAfter(s.untilFrameAfter(s.untilTick(s.scale)))
}

// plain reports whether only the clock decides the ticks, as it does in most servers.
func (s *Stepper) plain() bool {
	c := &s.controls
	return c.rare == nil && !c.paused && !c.reset && c.tickRate == s.tickRate && s.catchUp == nil && s.source == ByClock
}

// previewTick is NextTick while a Reset or a new rate is waiting for the next frame. It applies those controls to
// a shallow copy of the stepper, by calling withhold with no time. So in that case withhold must not write through
// any pointer except catchUp, which is copied too.
func (s *Stepper) previewTick(c *Conditions) (time.Duration, bool) {
	preview, catchUp := *s, catchUpLimit{}
	if s.catchUp != nil {
		catchUp = *s.catchUp
		preview.catchUp = &catchUp
	}
	preview.withhold(c, &Frame{}, 0)
	return s.stampAfter(preview.untilScaledTick())
}

// untilScaledTick is untilTick at the scales that have been asked for.
func (s *Stepper) untilScaledTick() time.Duration {
	scales := s.controls.scales()
	if scales.ramps() > 0 && s.source == ByClock {
		return s.untilTickInRamp()
	}
	return s.untilTick(scales.peak())
}

// never is the wait for a tick that is not coming.
const never time.Duration = -1

func (s *Stepper) stampAfter(wait time.Duration) (time.Duration, bool) {
	if wait == never {
		return 0, false
	}
	if frozen := s.FrozenFor(); frozen > 0 {
		wait = wide.Add(frozen, max(wait, 1))
	}
	return wide.Add(s.stamp, wait), true
}

// untilTick returns the length of the shortest frame that runs a tick at this scale.
func (s *Stepper) untilTick(scale Scale) time.Duration {
	switch {
	case scale == 0 && s.rules.TickCap > 0 && s.due.whole > 0 && (!s.holdsTicksBack() || s.catchUp.credit.whole > 0):
		return 0 // the queue drains at any scale
	case scale == 0 && !s.fixedClock():
		return never
	case s.source != ByClock:
		return s.frameRate.Duration(1)
	}
	wait := s.due.untilTick(scale, s.tickRate)
	if s.spacesTicks() {
		wait = max(wait, s.catchUp.untilAllowed(s.justTicked, scale, s.tickRate))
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
