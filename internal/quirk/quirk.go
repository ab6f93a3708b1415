// Package quirk holds what the presets and package capture ask of the engine beyond
// the public settings. It is internal so that none of it is frozen.
package quirk

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/headroom"
)

// Set is the quirks of one Config. The zero value has none. [Set.Rules] says what each does.
type Set struct {
	Destiny bool
	// DestinyPump is apart from Destiny, so that the preset can use another wait.
	DestinyPump bool
	// ForceOneTick, if set, is Destiny's flag of that name, read once a frame.
	ForceOneTick *atomic.Bool
	XNA          bool
	// Replay is set on a stepper that replays a recording.
	Replay *Replay
}

// Replay stands in for the Loop that made a recording.
type Replay struct {
	// Version1 selects the rules that version 1 recordings were made under.
	Version1 bool
	// Gap, Frozen and Fit are the next frame's. Fit is the most ticks that fitted in it, or zero.
	Gap    Gap
	Frozen bool
	Fit    int64
}

// Gap is what a Loop knows of the time since the last frame, and a Stepper cannot.
type Gap struct {
	// Skipped is not to be played: it passed before a control resumed or sped up the game, or in a freeze.
	Skipped time.Duration
	// Waited is how long the loop chose to wait. The backlog limit is at least that.
	Waited time.Duration
	// Draining is set while ticks are owed and none has been dropped. The backlog limit
	// then does not shrink, and has room for those ticks as well as for Waited.
	Draining bool
}

// Frame is what the project's other packages need to know of a frame beyond takt.Frame.
type Frame struct {
	// Skipped, Waited and Draining are the parts of the Gap that had an effect. They
	// are not a Gap, whose padding would make every frame larger.
	Skipped, Waited time.Duration
	Exact           Exact
	Draining        bool

	Pacing      uint8 // a takt.Pacing
	Demand      headroom.Demand
	Accumulated uint8 // the accumulator's count, before the fixed clock overrides it
	FixedClock  bool
	ForcedOne   bool // the force-one-tick flag was up
	Timed       bool // the ticks have due times of their own
	Early       bool // the last tick ran before it was due
}

// Exact is what a frame needs to give each of its ticks' times to the nanosecond.
type Exact struct {
	// RoundedUp is how far GameTime was, in units of 1/TickRate.ticks of a nanosecond. Once GameTime
	// has stopped at the longest Duration, it is the Time of the frame's first tick instead.
	RoundedUp int64
	Part      int64 // of a tick beyond OwedTicks, as the accumulator has it
}

// Rate is a takt.Rate, which this package cannot import.
type Rate interface{ Hz() float64 }

// UnitsOf returns how many of Exact.Part's units are in a nanosecond, and in a tick. Package takt sets it.
var UnitsOf func(Rate) (inNanosecond, inTick int64)

// SealedSet carries a Set through a public struct. Only this module can look
// inside, so no user's program can come to depend on it.
type SealedSet struct{ set Set }

// SealedFrame does the same for a Frame.
type SealedFrame struct{ frame Frame }

// Seal wraps a set for takt.Config.
func Seal(set Set) SealedSet { return SealedSet{set} }

// Of opens a config's quirks.
func Of(sealed *SealedSet) *Set { return &sealed.set }

// OfFrame opens a frame's.
func OfFrame(sealed *SealedFrame) *Frame { return &sealed.frame }
