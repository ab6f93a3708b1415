// Package hidden holds the facts of a frame that the project's packages need, and users do not.
// A takt.Frame carries them in its sealed field.
package hidden

import (
	"time"

	"github.com/takt/takt/internal/headroom"
)

// Frame is those facts. A recording stores all of them.
type Frame struct {
	// Skipped is the part of Delta that was not played: it passed in a freeze, or before
	// a control resumed or sped up the game.
	Skipped time.Duration
	// RoundedUp is how far GameTime was rounded up, in the units of Part. Once GameTime has
	// stopped at the longest Duration, it is the Time of the frame's first tick instead.
	RoundedUp int64
	// Part is how much of the tick after OwedTicks has passed. See engine.Rate.Units.
	Part int64

	Pacing      uint8 // a takt.Pacing
	Demand      headroom.Demand
	Accumulated uint8 // Destiny's count, before the fixed clock overrides it
	FixedClock  bool
	ForcedOne   bool // Destiny's force-one-tick flag was up
	Timed       bool // the ticks have due times of their own
	Early       bool // the last tick ran before it was due
}
