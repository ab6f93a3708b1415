package takt

import (
	"fmt"
	"time"

	"github.com/takt/takt/internal/quirk"
)

// Freeze stops game time for a length of real time from the last frame, as hit-stop does. It
// ends by itself. Meanwhile frames have [Frame.Frozen] set, and alpha shows the state after the
// newest tick. No scale changes its length, and it stands still in a pause, as ramps do in it.
// The ledger counts it as paused. Of two freezes that overlap, the one that ends later counts.
func (s *Stepper) Freeze(length time.Duration) error {
	if length < 0 {
		return fmt.Errorf("takt: Freeze length is %v; want 0 or more", length)
	}
	rare := s.controls.edit()
	rare.frozen = max(rare.frozen, length)
	return nil
}

// frozenFor returns what is left of a freeze.
func (c *controls) frozenFor() time.Duration {
	if c.rare == nil {
		return 0
	}
	return c.rare.frozen
}

// freeze returns the part of elapsed that a freeze takes. A recording has that as skipped time.
func (s *Stepper) freeze(f *Frame, elapsed time.Duration) time.Duration {
	if s.rules.Replay != nil {
		f.Frozen = s.rules.Replay.Frozen
	}
	if s.controls.frozenFor() == 0 {
		return 0
	}
	rare := s.controls.rare
	taken := min(rare.frozen, elapsed)
	rare.frozen, f.Frozen = rare.frozen-taken, taken == elapsed
	quirk.OfFrame(&f.Quirks).Skipped += taken
	s.books.pause(taken)
	return taken
}

// showNewest moves alpha to its end, under the policies that have one. It stays there until the next tick.
func (s *Stepper) showNewest() {
	if s.policy != Variable && !s.fixedClock() {
		s.alpha = oneTick - 1
	}
}
