package engine

import (
	"fmt"
	"time"
)

// controls is what the user has asked for. Package takt documents each control.
type controls struct {
	tickRate  Rate
	frameRate Rate          // zero while it follows the tick rate
	rare      *rareControls // nil until one is used, which keeps a fleet's steppers small
	pacing    Pacing
	paused    bool
	reset     bool
}

type rareControls struct {
	scales        layers
	scalesAtRest  bool  // since the last frame, so their product is the stepper's scale
	steps, sprint int64 // ticks left of each
	tickLimit     tickLimit
	frozen        time.Duration // still to pass
	wait          longWait      // noted since the last frame
	phase         *phaseLock    // nil unless LowLatency applies
}

const maxSteps = 1_000_000

// edit returns the rare controls, to be changed.
func (c *controls) edit() *rareControls {
	if c.rare == nil {
		c.rare = new(rareControls)
	}
	return c.rare
}

func (c *controls) scales() layers {
	if c.rare == nil {
		return nil
	}
	return c.rare.scales
}

func (c *controls) rescaling() bool { return c.rare != nil && !c.rare.scalesAtRest }

func (c *controls) stepping() bool { return c.rare != nil && c.rare.steps > 0 }

// stopped reports whether the game is paused, by the user or for lost focus. The two are stored separately, so
// that ending one does not end the other.
func (c *controls) stopped(under *Conditions) bool {
	return c.paused || under.Unfocused != nil && under.Unfocused.Pause
}

// focusedRate returns the frame rate that is asked for. Under PaceHost it is a cap, or zero.
func (c *controls) focusedRate() Rate {
	if c.pacing == PaceHost {
		return c.frameRate
	}
	return c.frameRate.Or(c.tickRate)
}

// idle reports whether lack of focus is holding the frame rate down.
func (c *controls) idle(under *Conditions) bool {
	return under.Unfocused != nil && c.fasterThan(under.Unfocused.FrameRate)
}

func (c *controls) fasterThan(rate Rate) bool { return c.focusedRate().Interval() < rate.Interval() }

// mostFrames is focusedRate, unless lack of focus holds that down.
func (c *controls) mostFrames(under *Conditions) Rate {
	if c.idle(under) {
		return under.Unfocused.FrameRate
	}
	return c.focusedRate()
}

func (s *Stepper) effectiveFrameRate(under *Conditions) Rate {
	if under.Unfocused == nil && s.controls.pacing != PaceHost { // the usual case needs no call
		return s.controls.frameRate.Or(s.controls.tickRate)
	}
	rate := s.controls.mostFrames(under)
	if s.controls.pacing == PaceHost {
		return s.host.under(rate)
	}
	return rate
}

// forcing reports whether a Step or a Sprint has a tick for the next frame.
func (s *Stepper) forcing() bool {
	rare := s.controls.rare
	return rare != nil && (rare.steps > 0 || rare.sprint > 0) && s.ticksAllowed() > 0
}

// Pause stops game time.
func (s *Stepper) Pause() { s.controls.paused = true }

// Resume ends a pause, and cancels any steps not yet run.
func (s *Stepper) Resume() {
	s.controls.paused = false
	if s.controls.stepping() {
		s.controls.rare.steps = 0
	}
}

// Step pauses the game and runs n more ticks.
func (s *Stepper) Step(n int) error {
	rare := s.controls.edit()
	if room := maxSteps - int(rare.steps); n < 1 || n > room {
		return fmt.Errorf("takt: Step count is %d; want from 1 to %d", n, room)
	}
	rare.steps += int64(n)
	s.Pause()
	return nil
}

// Sprint runs the next n ticks flat out.
func (s *Stepper) Sprint(n int) error {
	if n < 0 {
		return fmt.Errorf("takt: Sprint count is %d; want 0 or more", n)
	}
	s.controls.edit().sprint = int64(n)
	return nil
}

// Sprinting reports whether a sprint has more than its last tick left.
func (s *Stepper) Sprinting() bool {
	return s.controls.rare != nil && min(s.controls.rare.sprint, s.ticksAllowed()) > 1
}

// RampScale moves one of the scales that multiply together.
func (s *Stepper) RampScale(name string, to float64, over time.Duration) error {
	rare := s.controls.edit()
	rare.scalesAtRest = false
	return rare.scales.set(name, to, over)
}

// Ramps returns how many scales are on a ramp.
func (s *Stepper) Ramps() int { return s.controls.scales().ramps() }

// SetTickRate changes the tick rate.
func (s *Stepper) SetTickRate(rate Rate) error {
	if err := rate.Check("TickRate"); err != nil {
		return err
	}
	s.controls.tickRate = rate
	if s.rules.OneRate {
		s.controls.frameRate = rate
	}
	return nil
}

// SetFrameRate changes the frame rate.
func (s *Stepper) SetFrameRate(rate Rate) error {
	if err := rate.Check("FrameRate"); err != nil {
		return err
	}
	s.controls.frameRate = rate
	if s.rules.OneRate {
		s.controls.tickRate = rate
	}
	return nil
}

// ClearFrameRate undoes SetFrameRate.
func (s *Stepper) ClearFrameRate() {
	if !s.rules.OneRate {
		s.controls.frameRate = Rate{}
	}
}

// SetPacing changes the pacing, and starts the host's filter if that is needed. The filter is stopped only by the
// next frame, which must first play the time that the filter has held back.
func (s *Stepper) SetPacing(pacing Pacing) {
	s.controls.pacing = pacing
	if pacing == PaceHost && s.host == nil {
		s.host = new(hostState)
	}
}

// Reset has the next frame forgive lost time.
func (s *Stepper) Reset() { s.controls.reset = true }
