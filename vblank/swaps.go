package vblank

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/internal/estimate"
)

// Swaps is a display that learns only from the game's buffer swaps, with vsync on. Most games should use [Open], which
// also listens to the system. The zero value is ready to use.
//
// Set a pointer to a Swaps as [takt.VblankConfig.Display], and the loop feeds it. Call [takt.Loop.EndWork] just before
// the swap, and end the frame just after the swap. [takt.Loop.Run] does both around a game's Present. The times given
// to [takt.Loop.Presented] are used too.
//
// Only a swap that blocked says when the screen refreshed. A loop with LowLatency makes swaps block by filling the swap
// queue. Any other loop is paced by its timer until swaps block.
type Swaps struct {
	Estimator

	// Cost is how long a swap may take without having waited for the screen. Set it only for a loop without LowLatency
	// whose swaps take an erratic time, as with a software renderer. In every other case the cost is found without it.
	Cost time.Duration

	usual time.Duration // the recent length of swaps that ended on the grid
	last  time.Duration // the length of the latest swap
}

// Observe implements [takt.Observer].
func (s *Swaps) Observe(_ takt.Frame, timing takt.Timing) {
	if timing.Drawn && timing.Present > max(s.Cost, estimate.MinBlock) && !s.echoes(timing) {
		s.AddSwap(timing.End-timing.Present, timing.End)
	}
}

// echoes reports whether a swap was only slow, and did not wait for the screen. The end of such a swap repeats the
// loop's own schedule, so a loop that followed it would chase itself.
//
// When the refreshes move, a swap that waits for them gets longer or shorter by as much. So a swap that ends off the
// grid, and yet takes as long as usual, is an echo.
func (s *Swaps) echoes(timing takt.Timing) bool {
	change := (timing.Present - s.last).Abs()
	s.last = timing.Present

	var off time.Duration
	if refresh, ok := s.Refresh(timing.End); ok {
		since := timing.End - refresh.At
		off = (since - since.Round(refresh.Period)).Abs()
	}
	if off < estimate.MinBlock {
		s.usual += (timing.Present - s.usual) / 2
		return false
	}
	steady := max(s.usual/3, estimate.MinBlock/2)
	return change < steady && (timing.Present-s.usual).Abs() < min(off/2, steady)
}
