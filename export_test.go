package takt

import (
	"slices"

	"github.com/takt/takt/internal/quirk"
)

// Clone returns a stepper in the same state that shares nothing with s.
func (s *Stepper) Clone() *Stepper {
	clone := *s
	if s.limit != nil {
		clone.limit = new(*s.limit)
	}
	if rare := s.controls.rare; rare != nil {
		clone.controls.rare = new(*rare)
		clone.controls.rare.scales = slices.Clone(rare.scales)
	}
	return &clone
}

// Ramps returns how many scales are on a ramp.
func (s *Stepper) Ramps() (count int) {
	if s.controls.rare != nil {
		for _, l := range s.controls.rare.scales {
			if l.ramping() {
				count++
			}
		}
	}
	return count
}

// DueTicks returns how many of the frame's ticks did not run early.
func (f Frame) DueTicks() int {
	if facts := quirk.OfFrame(&f.Quirks); facts.Early && facts.Timed {
		return max(f.TickCount-1, 0)
	}
	return f.TickCount
}
