package takt

import "time"

// Display tells a loop when the screen refreshes. Package vblank implements it.
type Display interface {
	// Refresh returns the latest refresh at or before now that the display has
	// evidence of, or false if it has not found the period. It must not block.
	// The loop extrapolates from it, and paces by timer once it is stale.
	Refresh(now time.Duration) (Refresh, bool)
}

// Refresh is one point of a display's grid.
type Refresh struct {
	At     time.Duration // on the loop's clock, with the noise filtered out
	Period time.Duration // from one refresh to the next
}
