package vblank

import (
	"time"

	"github.com/takt/takt"
)

// Swaps is the display of an application that has nothing but a buffer swap with vsync on.
// Set a pointer to one as [takt.VblankConfig.Display], and the loop feeds it. Call
// [takt.Loop.EndWork] just before the swap and end the frame just after it, as
// [takt.Loop.Run] does around a game's Present.
//
// Only swaps that waited for the screen are used. Where none does, there is no grid and the
// loop keeps to its timer. The zero value is ready to use.
type Swaps struct {
	Estimator

	// Cost is how long a swap may take without having waited for anything. Set it if that
	// is over 1 ms, as with a software renderer, or the loop will follow its own echo.
	Cost time.Duration
}

// Observe implements [takt.Observer].
func (s *Swaps) Observe(_ takt.Frame, timing takt.Timing) {
	if timing.Drawn && timing.Present > s.Cost {
		s.AddSwap(timing.End-timing.Present, timing.End)
	}
}
