package engine

import "time"

// Conditions are what a Loop knows of a frame, and a stamp cannot say. The zero value
// is those of a Stepper with no Loop.
type Conditions struct {
	// Unfocused is nil while the window has the focus.
	Unfocused *Unfocused
	// Interval is the frame length that the loop aimed for, or zero for the frame rate's.
	Interval time.Duration
	// Work is that of the last frame, or zero if it is not known.
	Work time.Duration
	// ClockSteps are the steps back that the loop saw between its stamps.
	ClockSteps int64
	// MostTicks is how many ticks fit in the frame, or zero for any number.
	MostTicks int64
	// Ahead is played on top of the time between the stamps. It keeps game time even while a late start moves them, and adds up to a few frames at most.
	Ahead time.Duration

	// Skipped is not to be played: it passed before a control resumed or sped up the game.
	// Paused is how much of it the game stood still for.
	Skipped, Paused time.Duration
	// Waited is how much of the frame was the loop's own choice. The backlog limit is at least that.
	Waited time.Duration
	// Draining is set while ticks are owed and none has been dropped. The backlog limit
	// then does not shrink, and has room for those ticks as well as for Waited.
	Draining bool
}

// Unfocused is takt.UnfocusedConfig.
type Unfocused struct {
	FrameRate Rate
	Pause     bool
}
