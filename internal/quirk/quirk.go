// Package quirk holds what the Destiny and XNA presets ask of the engine beyond
// the public settings. It is internal so that none of it is frozen.
package quirk

import (
	"sync/atomic"
	"time"
)

// Set is the quirks of one Config. The zero value has none.
type Set struct {
	// Destiny times each frame from the start of the one before, uses one
	// interval for frames and ticks, and caps the accumulator and the queue.
	Destiny bool
	// DestinyPump waits by Destiny's fixed margins in place of Config.Wait.
	DestinyPump bool
	// ForceOneTick, if set, is Destiny's flag of that name, read once a frame.
	ForceOneTick *atomic.Bool
	// XNA waits for the next update, not for a grid of frames, and wants vsync
	// under a fixed step even when uncapped.
	XNA bool
}

// Frame is what Destiny's record needs to know of a frame beyond takt.Frame.
type Frame struct {
	Accumulated uint8 // the accumulator's count, before the fixed clock overrides it
	FixedClock  bool
	ForcedOne   bool // the force-one-tick flag was up
}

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

// Destiny's constants.
const (
	TickCap       = 10 // on the accumulator's count, and on the queue
	QueuedStep    = 33333 * time.Microsecond
	SleepFrom     = 3 * time.Millisecond // with less to go, the pump spins
	SleepMargin   = 1500 * time.Microsecond
	StartWithin   = 13 * time.Microsecond
	VblankTimeout = 21683 * time.Microsecond
)
