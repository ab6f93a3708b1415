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

	// StartsAfter is how long after Stamp a late start polls input. OnScreenAfter is how long
	// after Stamp the frame is expected on screen, or zero if that is not known. Both are in ns.
	StartsAfter, OnScreenAfter int32
	// FramesPerTick is set while LowLatency holds ticks in step with frames. If a tick is no whole
	// number of frames, it is the fewest frames that take a whole number of ticks.
	FramesPerTick uint8

	Pacing      uint8 // a takt.Pacing
	Demand      headroom.Demand
	Accumulated uint8 // Destiny's count, before the fixed clock overrides it
	FixedClock  bool
	ForcedOne   bool // Destiny's force-one-tick flag was up
	Timed       bool // the ticks have due times of their own
	Early       bool // the last tick ran before it was due
}

// Shown is what a report from the game says of an earlier frame.
type Shown struct {
	Frame   int64         // its Index
	Latency time.Duration // from its start to the screen
	// Refreshes have passed since the frame that was reported before it, and Missed of them had no
	// new frame although one was planned. Both are zero if the display's period is not known.
	Refreshes, Missed int64
}
