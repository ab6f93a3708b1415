package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// Outlook is what a Loop needs from its Stepper to choose the next frame's deadline: the rates, and when the next
// tick is due. It allows for controls that have been called since the last frame.
type Outlook struct {
	Frames      int64         // made so far
	Stamp       time.Duration // the last frame's
	Step        time.Duration // the length of its ticks
	MaxStepBack time.Duration // how far the clock may go back and still be waited for

	Pacing     Pacing
	FrameRate  Rate          // in force
	Interval   time.Duration // of FrameRate
	ChosenRate Rate          // by the user; zero while it follows the tick rate
	Idle       bool          // lack of focus is holding the frame rate down

	TickAt  time.Duration // as NextTick; set only with Ticking
	Ticking bool
	// WakesForTicks is set if frames wait for the next tick rather than for the grid.
	WakesForTicks bool
	// Hurry is set if a tick is waiting that the next frame may run at once.
	Hurry bool
	// TicksAreFrames is set if ticks come by the clock, at the frame rate.
	TicksAreFrames bool
	// Rationed is set while MaxCatchUp is spacing the ticks, at a scale of 1.
	Rationed bool
	// QueuedEvery is the real length of a tick, while Queue owes ticks that MaxCatchUp or a freeze holds back.
	QueuedEvery time.Duration
}

// Outlook fills in o. It works out when the next tick is due only if that can affect the plan.
func (s *Stepper) Outlook(c *Conditions, o *Outlook) {
	controls := &s.controls
	o.Frames, o.Stamp, o.Step, o.MaxStepBack = s.frames, s.stamp, s.step, s.maxStepBack()
	o.Ticking, o.Hurry, o.QueuedEvery = false, false, 0
	o.Pacing, o.WakesForTicks = controls.pacing, controls.pacing == PaceServer || s.rules.WakesForTicks
	o.ChosenRate, o.FrameRate, o.Idle = controls.frameRate, s.effectiveFrameRate(c), controls.idle(c)
	o.Interval = s.interval
	if o.FrameRate != s.frameRate {
		o.Interval = o.FrameRate.Interval()
	}
	if !o.WakesForTicks && !s.spacesTicks() && s.due.whole <= 0 && !s.forcing() {
		return
	}
	o.TickAt, o.Ticking = s.NextTick(c)
	// A single step keeps its place on the grid.
	o.Hurry = o.Ticking && o.TickAt <= s.stamp && !controls.stepping()
	o.TicksAreFrames = o.FrameRate == controls.tickRate && s.source == ByClock
	o.Rationed = s.spacesTicks() && s.scale == unit
	if o.Ticking && s.due.whole > 0 && s.policy == Queue {
		o.QueuedEvery = s.TickLength()
	}
}

// Tempo is how fast the game is set to run.
type Tempo struct {
	Paused bool
	Tick   time.Duration // the real length of a tick; zero at a scale of zero
	Frame  time.Duration // the interval between frames
}

// Tempo takes a scale that is on a ramp at its highest.
func (s *Stepper) Tempo(c *Conditions) Tempo {
	return Tempo{Paused: s.controls.stopped(c) || s.waitsAtLimit(), Tick: s.TickLength(), Frame: s.effectiveFrameRate(c).Interval()}
}

// TickLength returns the Tempo's Tick.
func (s *Stepper) TickLength() time.Duration {
	switch scale := s.controls.scales().peak(); scale {
	case 0:
		return 0
	case unit:
		return s.controls.tickRate.Duration(1)
	default:
		return time.Duration(wide.Ceil(int64(s.controls.tickRate.Duration(1)), int64(unit), int64(scale)))
	}
}
