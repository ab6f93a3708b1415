package engine

import "time"

// Package takt documents the types in this file, and has a public twin of each.

// Tick is takt.Tick.
type Tick struct {
	Index       int64
	Time, Delta time.Duration
}

// Frame is what one call of Advance decided. It has the exported fields of takt.Frame.
type Frame struct {
	Index                             int64
	Stamp, Delta, SmoothDelta, UITime time.Duration
	GameTime, GameDelta               time.Duration

	TickCount                         int
	LastTick, OwedTicks, DroppedTicks int64
	Alpha                             float64

	TickRate, FrameRate Rate
	Cap                 time.Duration
	Scale               float64

	Paused, Forced, Reset, Limited, Frozen bool
	Unfocused                              bool
	RunningSlowly, SkipDraw, SkipInput     bool

	Pacing        Pacing
	TickSource    TickSource
	Early         bool
	FramesPerTick uint8
	Destiny       DestinyCount

	Skipped, StartDelay, ScreenDelay time.Duration
	Remainders                       Remainders
}

// TickSource is takt.TickSource.
type TickSource uint8

// The sources of ticks.
const (
	ByClock TickSource = iota
	ByFrame
	EveryFrame
)

// Remainders is takt.Remainders.
type Remainders struct{ NextTick, GameTime int64 }

// DestinyCount is takt.DestinyCount.
type DestinyCount struct {
	Accumulated           uint8
	FixedClock, ForcedOne bool
}
