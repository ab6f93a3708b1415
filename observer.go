package takt

import (
	"time"

	"github.com/takt/takt/internal/probe"
)

// Observer is told of each frame once it has ended, on the loop's goroutine. It
// must not block. Packages stats and capture implement it. With a [Stepper],
// fill in a Timing and call the observer yourself.
type Observer interface {
	Observe(frame Frame, timing Timing)
}

// Timing is how one frame really went. Instants are on the loop's clock.
type Timing struct {
	// Ready is when the loop was free to wait for the frame. If that is after
	// Deadline, the frame was late through no fault of the wait.
	Ready time.Duration
	// Deadline is when the frame was meant to start, and Start when it did. A frame
	// that does not wait, as when uncapped, has its Deadline at Ready.
	Deadline, Start time.Duration
	// End is when the frame's body returned, or the next call of [Loop.Next] or [Loop.Ready].
	End time.Duration
	// Interval is the frame length that the loop was aiming for.
	Interval time.Duration

	// Update is the time spent ranging over the frame's ticks.
	Update time.Duration
	// Draw is the rest of the frame's work, polling included.
	Draw time.Duration
	// Present is the time after [Loop.EndWork]: blocked in vsync, not working. Under
	// [PaceHost] it is the host's time.
	Present time.Duration
	// Spin is the part of the wait before the frame that was spent spinning.
	Spin time.Duration
	// Drawn is false if the frame's draw was skipped or suppressed, and under PaceHost
	// if neither EndWork nor Ready was called.
	Drawn bool

	// Quirks carries zones and stacks to takt's other packages, for the length of the call
	// of Observe. It is opaque.
	Quirks probe.Sealed
}
