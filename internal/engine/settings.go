package engine

import (
	"math"
	"time"
)

// Settings are the fields of a takt.Config that decide ticks. They have been checked, and
// have their defaults filled in, except that FrameRate is zero if the user chose none.
type Settings struct {
	TickRate, FrameRate Rate
	Policy              Policy
	Pacing              Pacing
	MaxBacklog          time.Duration
	MaxCatchUp          float64
	KeepJitter          bool
	LowLatency          bool
	SavedTick           Tick
	Rules               *Rules
}

// Policy is takt.Policy.
type Policy uint8

// The policies.
const (
	CatchUp Policy = iota
	Queue
	OnePerFrame
	Variable
)

// Pacing is takt.Pacing.
type Pacing uint8

// The pacings.
const (
	PaceCapped Pacing = iota
	PaceVblank
	PaceServer
	PaceUncapped
	PaceHost
)

// What takt.Config's fields stand for.
const (
	DefaultHz                    = 60
	DefaultBacklog               = 250 * time.Millisecond
	NoBacklogLimit time.Duration = math.MaxInt64
)
