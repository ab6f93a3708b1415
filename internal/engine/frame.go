package engine

import (
	"time"

	"github.com/takt/takt/internal/hidden"
)

// Tick is takt.Tick.
type Tick struct {
	Index       int64
	Time, Delta time.Duration
}

// Frame is what one call of Advance decided. It is the start of a takt.Frame, field for field.
type Frame struct {
	Index                             int64
	Stamp, Delta, SmoothDelta, UITime time.Duration
	GameTime, GameDelta               time.Duration

	TickCount                         int
	LastTick, OwedTicks, DroppedTicks int64
	Alpha                             float64

	TickRate, FrameRate Rate
	Scale               float64

	Paused, Forced, Reset, Limited, Frozen bool
	RunningSlowly, SkipDraw, SkipInput     bool

	Hidden hidden.Frame
}
