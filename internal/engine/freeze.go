package engine

import (
	"fmt"
	"time"
)

// Freeze stops game time for a length of real time from the last frame.
func (s *Stepper) Freeze(length time.Duration) error {
	if length < 0 {
		return fmt.Errorf("takt: Freeze length is %v; want 0 or more", length)
	}
	rare := s.controls.edit()
	rare.frozen = max(rare.frozen, length)
	return nil
}

// Thaw ends a freeze, as from the last frame.
func (s *Stepper) Thaw() {
	if s.controls.rare != nil {
		s.controls.rare.frozen = 0
	}
}

// FrozenFor returns what the last frame left of a freeze.
func (s *Stepper) FrozenFor() time.Duration {
	if s.controls.rare == nil {
		return 0
	}
	return s.controls.rare.frozen
}

// freeze returns the part of elapsed that a freeze takes.
func (s *Stepper) freeze(f *Frame, elapsed time.Duration) time.Duration {
	rare := s.controls.rare
	taken := min(rare.frozen, elapsed)
	rare.frozen, f.Frozen = rare.frozen-taken, taken == elapsed
	f.Skipped += taken
	s.totals.pause(taken)
	return taken
}

// showNewest moves alpha to just under 1, so that a freeze shows the state after the latest tick. Alpha stays
// there until the next tick. Policies that do not interpolate are left alone.
func (s *Stepper) showNewest() {
	if s.policy != Variable && !s.fixedClock() {
		s.alpha = oneTick - 1
	}
}
