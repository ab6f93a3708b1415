package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// A control applies to all the time since the last frame. So if a program makes no frames while its game is
// paused, the first frame after Resume would play the whole pause as a burst of ticks.
//
// A Loop prevents the burst by noting the time of each control. A standalone Stepper has no clock. So at each
// control it notes how long the game would otherwise have waited for a tick, and the next frame skips as much of
// that wait as has passed.

// longWait is how long the game would have waited for a tick, had a control not come.
type longWait struct {
	length     time.Duration
	standstill bool // game time was not moving at all
}

// shortestSkip keeps a control that comes in a slightly late frame from costing the game any time.
const shortestSkip = 50 * time.Millisecond

// NoteWait is called by a Stepper with no Loop, before a control that may resume the game or speed it up.
func (s *Stepper) NoteWait() {
	tick, frozen := s.TickLength(), s.FrozenFor()
	wait := longWait{wide.Add(tick, frozen), frozen > 0}
	if stopped := s.controls.paused || s.ticksAllowed() == 0; stopped || tick == 0 {
		wait = longWait{math.MaxInt64, stopped}
	}
	if wait.length > shortestSkip && wait.length > s.controls.edit().wait.length {
		s.controls.rare.wait = wait
	}
}

// noConditions are the Conditions of a Stepper with no Loop. They are never written.
var noConditions Conditions

// AdvanceStandalone is Advance for a Stepper with no Loop.
func (s *Stepper) AdvanceStandalone(now time.Duration, f *Frame) {
	rare := s.controls.rare
	if rare == nil || rare.wait.length == 0 {
		s.Advance(now, &noConditions, f)
		return
	}
	skipped, paused := s.waitToSkip(now, rare.wait)
	rare.wait = longWait{}
	s.Advance(now, &Conditions{Skipped: skipped, Paused: paused}, f)
}

// waitToSkip returns how much of the time up to now to skip, and how much of that counts as paused. One ordinary
// frame is left to play, so that the frame still runs a tick.
func (s *Stepper) waitToSkip(now time.Duration, wait longWait) (skipped, paused time.Duration) {
	nextTick, coming := s.NextTick(&noConditions)
	if !coming {
		return 0, 0
	}
	delta, _ := Since(s.stamp, now, s.maxStepBack())
	ordinary := max(s.effectiveFrameRate(&noConditions).Duration(1), s.TickLength(), nextTick-s.stamp)
	excess := min(delta, wait.length) - ordinary
	switch {
	case excess <= shortestSkip:
		return 0, 0
	case wait.standstill:
		return excess, excess
	case excess < s.TickLength(): // too small a change of speed to bring an extra tick
		return 0, 0
	}
	return excess, 0
}
