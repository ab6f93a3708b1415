package takt

import (
	"fmt"
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// controls is what the user has asked for. Only the state at a frame matters, not
// the calls that led to it, so a recording of frames can replay the controls too.
type controls struct {
	tickRate  Rate
	frameRate Rate             // zero while it follows the tick rate
	scales    *layers          // nil until one is set
	unfocused *UnfocusedConfig // set by a Loop while it lacks the focus
	sprint    int64
	steps     int32
	changed   bool // the next frame must look at the rest
	paused    bool
	reset     bool
}

const maxSteps = 1_000_000

func (c *controls) effectiveFrameRate() Rate {
	if c.idling() {
		return c.unfocused.FrameRate
	}
	return c.frameRate.or(c.tickRate)
}

// idling reports whether lack of focus is holding the frame rate down.
func (c *controls) idling() bool {
	return c.unfocused != nil && c.unfocused.FrameRate.Interval() > c.frameRate.or(c.tickRate).Interval()
}

// stopped keeps the user's pause apart from that of losing focus, so neither ends the other.
func (c *controls) stopped() bool { return c.paused || c.unfocused != nil && c.unfocused.Pause }

// Pause stops game time. Frames go on, and so does the UI clock.
func (s *Stepper) Pause() { s.controls.paused, s.controls.changed = true, true }

// Resume ends a pause, and cancels any steps not yet run.
func (s *Stepper) Resume() { s.controls.paused, s.controls.steps, s.controls.changed = false, 0, true }

// Step pauses the game and runs n more ticks: all in the next frame under
// [CatchUp], and one a frame under the other policies.
func (s *Stepper) Step(n int) error {
	if room := maxSteps - int(s.controls.steps); n < 1 || n > room {
		return fmt.Errorf("takt: Step count is %d; want from 1 to %d", n, room)
	}
	s.controls.steps += int32(n)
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
	s.controls.sprint, s.controls.changed = int64(n), true
	return nil
}

// SetScale sets the speed of game time, from 0 to 1,000,000: 0.5 is slow motion.
// Ticks keep their Delta and come more or less often. It is RampScale("", scale, 0).
func (s *Stepper) SetScale(scale float64) error { return s.RampScale("", scale, 0) }

// RampScale moves the scale called name in a straight line to the given value,
// over a length of real time that stands still in a pause; a length of 0 sets it
// at once. Game time runs at the product of all scales, so slow motion, hit-stop
// and network steering need not know of each other. Each starts at 1, and at
// most 16 can be away from 1 at a time.
func (s *Stepper) RampScale(name string, to float64, over time.Duration) error {
	if s.controls.changed = true; s.controls.scales == nil {
		s.controls.scales = new(layers)
	}
	return s.controls.scales.set(name, to, over)
}

// SetTickRate changes the tick rate, and the frame rate if none has been set.
// Game time and alpha go on from where they are.
func (s *Stepper) SetTickRate(rate Rate) error {
	if err := rate.check("TickRate"); err != nil {
		return err
	}
	s.controls.tickRate, s.controls.changed = rate, true
	if s.destiny {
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
	if s.destiny {
		s.controls.tickRate = rate
	}
	return nil
}

// Reset forgives lost time. Call it after a load: the next frame counts as an
// ordinary one however long it took, owed ticks are forgotten, and the game is
// not running slowly.
func (s *Stepper) Reset() { s.controls.reset, s.controls.changed = true, true }

// applyControls brings the controls into force, and returns how much of the
// frame's real time counts.
func (s *Stepper) applyControls(f *Frame) time.Duration {
	c := &s.controls
	elapsed, oldFrameRate, frameRate := f.Delta, s.frameRate, c.effectiveFrameRate()
	if s.destiny {
		frameRate = c.tickRate
	}
	newRates := c.tickRate != s.tickRate || frameRate != s.frameRate
	if newRates {
		elapsed -= s.changeRates(c.tickRate, frameRate, elapsed)
		f.step = s.step
	}
	if c.reset {
		c.reset, f.Reset = false, true
		elapsed -= s.forgive(elapsed)
	}
	f.Paused = c.stopped()
	f.Forced = c.steps > 0 || c.sprint > 0

	ramping, ramped := c.scales.ramping(), elapsed
	if f.Paused {
		ramped = 0
	}
	if scale := c.scales.advance(ramped); scale != s.scale || newRates || s.newRates {
		// This frame may have been waited for at the old rate, and must lose nothing by it.
		s.scale = scale
		s.deriveBacklog(oldFrameRate)
	}
	s.newRates = newRates
	c.changed = f.Paused || f.Forced || newRates || ramping
	return elapsed
}

// changeRates returns the part of elapsed that was spent waiting for a frame at
// the old rate. Charged at a faster tick rate, it would come as a burst.
func (s *Stepper) changeRates(tickRate, frameRate Rate, elapsed time.Duration) (waited time.Duration) {
	if tickRate != s.tickRate {
		waited = max(min(elapsed, s.frameRate.Duration(1))-frameRate.Duration(1), 0)
		s.timeline = timeline{s.lastTick, s.gameTime}
		s.books.closeRate(s.tickRate)
		s.due.convert(s.tickRate, tickRate)
		if s.limit != nil {
			s.limit.credit.convert(s.tickRate, tickRate)
		}
	}
	s.tickRate, s.frameRate = tickRate, frameRate
	s.deriveFromRates()
	return waited
}

// forgive writes off the owed ticks, and returns the part of elapsed beyond an
// ordinary frame, which it writes off too.
func (s *Stepper) forgive(elapsed time.Duration) time.Duration {
	excess := max(elapsed-s.frameRate.Duration(1), 0)
	s.books.paused = wide.Add(wide.Add(s.books.paused, excess), s.tickRate.Duration(s.due.whole))
	s.due.whole = min(s.due.whole, 0)
	s.strain = strain{}
	return excess
}

func (s *Stepper) deriveFromRates() {
	s.step = s.tickRate.Interval()
	s.expectFrames(s.frameRate.Interval())
}

// expectFrames sets the length of frame that is no sign of running slowly.
func (s *Stepper) expectFrames(interval time.Duration) { s.ordinary = max(interval, s.step) }

// deriveBacklog turns the backlog limit, which is real time, into ticks.
func (s *Stepper) deriveBacklog(oldFrameRate Rate) {
	s.backlog = max(s.maxBacklog, s.tickRate.floorInterval(), s.frameRate.floorInterval(), oldFrameRate.floorInterval())
	ticks := wide.Ceil(int64(s.scale.apply(s.backlog)), s.tickRate.ticks, s.tickRate.nanos)
	s.maxOwed = min(max(ticks, 1), math.MaxInt32) // TickCount is an int
	if s.maxBacklog == NoBacklogLimit {
		s.maxOwed = math.MaxInt32
	}
}
