package engine

import "time"

// Conditions are what a Loop knows about the time since the last frame, beyond its length. A Stepper with no Loop
// uses the zero value.
type Conditions struct {
	// Unfocused is nil while the window has the focus.
	Unfocused *Unfocused
	// Interval is the frame length that the loop aimed for, or zero for the frame rate's.
	Interval time.Duration
	// Work is how long the last frame's ticks and draw took, or zero if that is not known.
	Work time.Duration
	// ClockSteps are the steps back that the loop saw between its stamps.
	ClockSteps int64
	// MostTicks is how many ticks fit in the frame, or zero for any number.
	MostTicks int64
	// Ahead is added to the time between the stamps. A late start shifts the stamps, and Ahead cancels the shift
	// so that the game still moves evenly. Its sum over all frames is at most a few frames.
	Ahead time.Duration

	// Skipped is time that passed before a control resumed or sped up the game. Playing it would cause a burst of
	// ticks. Paused is the part of Skipped for which the game stood still.
	Skipped, Paused time.Duration
	// Waited is how long the loop chose to wait before the frame. No tick that fell due in that time is dropped.
	Waited time.Duration
	// Draining is set while the game is catching up: ticks are owed, and none has been dropped. The backlog limit
	// then does not shrink, and has room for those ticks as well as for Waited.
	Draining bool
}

// Unfocused is takt.UnfocusedConfig.
type Unfocused struct {
	FrameRate Rate
	Pause     bool
}
