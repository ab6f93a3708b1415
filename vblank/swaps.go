package vblank

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/internal/estimate"
)

// Swaps is [Open] without the system's source: a display that learns only from a buffer swap with vsync on.
// Set a pointer to one as [takt.VblankConfig.Display], and the loop feeds it. Call
// [takt.Loop.EndWork] just before the swap and end the frame just after it, as
// [takt.Loop.Run] does around a game's Present. The times of [takt.Loop.Presented] are used too.
//
// Only swaps that waited for the screen are used. A loop with LowLatency makes them wait, by filling the swap
// queue. Any other keeps to its timer until they do. The zero value is ready to use.
type Swaps struct {
	Estimator

	// Cost is how long a swap may take without having waited for anything. A steady cost is
	// recognised without it, and a loop with LowLatency recognises any. For other loops, set
	// it where the cost is erratic, as with a software renderer.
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

// echoes recognises a swap that is slow rather than waiting. When the display's refreshes
// move, a swap that waits for them changes length by as much. One that ends off the grid but
// takes as long as ever has only moved with the loop, which must not then follow it.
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
