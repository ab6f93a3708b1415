package takt

import (
	"time"

	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// conditions are what a Loop tells its Stepper with each frame.
type conditions struct {
	unfocused *UnfocusedConfig // nil while the window has the focus
	changed   bool             // the focus has, or the Gap needs applying

	interval   time.Duration // the frame length that the loop aimed for; zero for the frame rate's
	work       time.Duration // of the last frame; zero if it is not known
	clockSteps int64         // steps back that the loop saw between its stamps

	quirk.Gap
	paused time.Duration // how much of Gap.Skipped was a pause
}

// noConditions are those of a Stepper that has no Loop. They are never written.
var noConditions conditions

// outlook is what a Stepper tells its Loop, so that the next frame can be planned.
// It takes in the controls that no frame has applied yet.
type outlook struct {
	frames   int64         // made so far
	stamp    time.Duration // the last frame's
	step     time.Duration // the length of its ticks
	patience time.Duration // see Stepper.patience

	pacing     Pacing
	frameRate  Rate          // in force
	interval   time.Duration // of frameRate
	chosenRate Rate          // by the user; zero while it follows the tick rate
	idle       bool          // lack of focus is holding the frame rate down

	tickAt  time.Duration // as NextTick; set only with ticking
	ticking bool
	// wakesForTicks is set if frames wait for the next tick rather than for the grid.
	wakesForTicks bool
	// hurry is set if a tick is waiting that the next frame may run at once.
	hurry bool
	// ticksAreFrames is set if ticks come by the clock, at the frame rate.
	ticksAreFrames bool
	// rationed is set if MaxCatchUp applies at a scale of 1.
	rationed bool
	// queuedEvery is the real length of a tick, while Queue owes ticks that MaxCatchUp holds back.
	queuedEvery time.Duration
}

// outlook fills in o. It works out when the next tick is due only if that can affect the plan.
func (s *Stepper) outlook(c *conditions, o *outlook) {
	controls := &s.controls
	o.stamp, o.step, o.patience, o.chosenRate = s.stamp, s.step, s.patience(), controls.frameRate
	o.frames = s.frames
	o.ticking, o.hurry, o.queuedEvery = false, false, 0
	o.pacing, o.wakesForTicks = controls.pacing, controls.pacing == PaceServer || s.rules.WakesForTicks
	o.frameRate, o.idle = s.effectiveFrameRate(c)
	o.interval = s.interval
	if o.frameRate != s.frameRate {
		o.interval = o.frameRate.Interval()
	}
	if !o.wakesForTicks && s.limit == nil && s.due.whole <= 0 && !s.forcing() {
		return
	}
	o.tickAt, o.ticking = s.nextTick(c)
	// A single step keeps its place on the grid.
	o.hurry = o.ticking && o.tickAt <= s.stamp && !controls.stepping()
	o.ticksAreFrames = o.frameRate == controls.tickRate && s.demand.ByTheClock()
	o.rationed = s.limit != nil && s.scale == unit
	if o.ticking && s.limit != nil && s.policy == Queue && s.due.whole > 0 {
		o.queuedEvery = s.tempo(c).tick
	}
}

// tempo is how fast the game is set to run.
type tempo struct {
	paused bool
	tick   time.Duration // the real length of a tick; zero at a scale of zero
	frame  time.Duration // the interval between frames
}

// tempo takes a scale that is on a ramp at its highest.
func (s *Stepper) tempo(c *conditions) tempo {
	frameRate, _ := s.effectiveFrameRate(c)
	t := tempo{paused: s.controls.stopped(c) || s.waitsAtLimit(), frame: frameRate.Interval()}
	if scale := s.controls.scales().peak(); scale > 0 {
		t.tick = time.Duration(wide.Ceil(int64(s.controls.tickRate.Duration(1)), int64(unit), int64(scale)))
	}
	return t
}
