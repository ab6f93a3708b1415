package takt

import (
	"fmt"
	"time"
)

// controls is what the user has asked for. A frame depends on their state, not on the
// calls that led to it, so a recording of frames can replay the controls too.
type controls struct {
	tickRate  Rate
	frameRate Rate          // zero while it follows the tick rate
	rare      *rareControls // nil until one is used, which keeps a fleet's steppers small
	changed   bool          // the next frame must look at the rest
	pacing    Pacing
	paused    bool
	reset     bool
}

type rareControls struct {
	scales        layers
	steps, sprint int64 // ticks left of each
	limit         tickLimit
	frozen        time.Duration // still to pass
	fit           int64         // see tickFit
}

const maxSteps = 1_000_000

// edit returns the rare controls, to be changed.
func (c *controls) edit() *rareControls {
	c.changed = true
	if c.rare == nil {
		c.rare = new(rareControls)
	}
	return c.rare
}

func (c *controls) scales() *layers {
	if c.rare == nil {
		return nil
	}
	return &c.rare.scales
}

func (c *controls) stepping() bool { return c.rare != nil && c.rare.steps > 0 }

// forcing reports whether a Step or a Sprint has a tick for the next frame.
func (s *Stepper) forcing() bool {
	rare := s.controls.rare
	return rare != nil && (rare.steps > 0 || rare.sprint > 0) && s.room() > 0
}

// effectiveFrameRate also reports whether lack of focus is holding the rate down.
func (s *Stepper) effectiveFrameRate(under *conditions) (rate Rate, idle bool) {
	c := &s.controls
	rate = c.frameRate
	if c.pacing != PaceHost {
		rate = rate.or(c.tickRate)
	}
	if u := under.unfocused; u != nil && u.FrameRate.Interval() > rate.Interval() {
		rate, idle = u.FrameRate, true
	}
	if c.pacing == PaceHost {
		rate = s.host.under(rate)
	}
	return rate, idle
}

// stopped keeps the user's pause apart from that of losing focus, so neither ends the other.
func (c *controls) stopped(under *conditions) bool {
	return c.paused || under.unfocused != nil && under.unfocused.Pause
}

// Pause stops game time. Frames go on, and so does the UI clock.
func (s *Stepper) Pause() { s.controls.paused, s.controls.changed = true, true }

// Resume ends a pause, and cancels any steps not yet run.
func (s *Stepper) Resume() {
	s.controls.paused, s.controls.changed = false, true
	if s.controls.stepping() {
		s.controls.edit().steps = 0
	}
}

// Step pauses the game and runs n more ticks: all in the next frame under
// [CatchUp], and one a frame under the other policies.
func (s *Stepper) Step(n int) error {
	rare := s.controls.edit()
	if room := maxSteps - int(rare.steps); n < 1 || n > room {
		return fmt.Errorf("takt: Step count is %d; want from 1 to %d", n, room)
	}
	rare.steps += int64(n)
	s.Pause()
	return nil
}

// Sprint runs the next n ticks flat out, paused or not: one a frame, each due at
// once. The game then goes on from there with nothing owed for the time taken.
// Sprint(0) ends a sprint.
func (s *Stepper) Sprint(n int) error {
	if n < 0 {
		return fmt.Errorf("takt: Sprint count is %d; want 0 or more", n)
	}
	s.controls.edit().sprint = int64(n)
	return nil
}

// sprinting reports whether a sprint has more than its last tick left.
func (s *Stepper) sprinting() bool {
	return s.controls.rare != nil && min(s.controls.rare.sprint, s.room()) > 1
}

// SetScale sets the speed of game time, from 0 to 1,000,000: 0.5 is slow motion.
// Ticks keep their Delta and come more or less often. It is RampScale("", scale, 0).
func (s *Stepper) SetScale(scale float64) error { return s.RampScale("", scale, 0) }

// RampScale moves the scale called name in a straight line to the given value,
// over a length of real time that stands still in a pause; a length of 0 sets it
// at once. Game time runs at the product of all scales, so slow motion, an
// audio clock and network steering need not know of each other. Each starts at 1, and at
// most 16 can be away from 1 at a time.
func (s *Stepper) RampScale(name string, to float64, over time.Duration) error {
	return s.controls.edit().scales.set(name, to, over)
}

// SetTickRate changes the tick rate, and the frame rate if none has been set.
// Game time and alpha go on from where they are.
func (s *Stepper) SetTickRate(rate Rate) error {
	if err := rate.check("TickRate"); err != nil {
		return err
	}
	s.controls.tickRate, s.controls.changed = rate, true
	if s.rules.OneRate {
		s.controls.frameRate = rate
	}
	return nil
}

// SetFrameRate changes the frame rate.
func (s *Stepper) SetFrameRate(rate Rate) error {
	if err := rate.check("FrameRate"); err != nil {
		return err
	}
	s.controls.frameRate, s.controls.changed = rate, true
	if s.rules.OneRate {
		s.controls.tickRate = rate
	}
	return nil
}

// ClearFrameRate undoes [Config.FrameRate] and SetFrameRate. Under [PaceHost] that removes
// the cap. Under the other pacings the frame rate follows the tick rate again.
func (s *Stepper) ClearFrameRate() {
	if !s.rules.OneRate {
		s.controls.frameRate, s.controls.changed = Rate{}, true
	}
}

// SetPacing changes [Config.Pacing].
func (s *Stepper) SetPacing(pacing Pacing) error {
	if err := pacingNames().check(pacing); err != nil {
		return err
	}
	s.controls.pacing, s.controls.changed = pacing, true
	s.followHost(pacing == PaceHost)
	return nil
}

// Reset forgives lost time. Call it after a load: the next frame counts as an
// ordinary one however long it took, owed ticks are forgotten, and the game is
// not running slowly. Its Delta and the UI clock stay real time.
func (s *Stepper) Reset() { s.controls.reset, s.controls.changed = true, true }
