package engine

import (
	"sync/atomic"
	"time"
)

// Quirks is takt.Quirks.
type Quirks struct {
	Destiny, DestinyPump bool
	ForceOneTick         *atomic.Bool
	XNA                  bool
}

// Destiny's constants.
const (
	DestinyTickCap       = 10
	DestinyQueuedStep    = 33333 * time.Microsecond
	DestinySleepFrom     = 3 * time.Millisecond // with less to go, its pump spins
	DestinySleepMargin   = 1500 * time.Microsecond
	DestinyStartWithin   = 13 * time.Microsecond
	DestinyVblankTimeout = 21683 * time.Microsecond
)

// Rules are the ways in which an engine differs from takt's own, which is the zero
// value. The engine reads these, and never asks which preset it is running.
type Rules struct {
	// OneRate makes frames and ticks share a rate, so that setting either sets both.
	OneRate bool
	// TickCap, if set, limits the ticks due by count. The accumulator then runs on every
	// frame, and OnePerFrame overrides its count with 1 at any scale.
	TickCap int64
	// QueuedStep is the GameDelta of a frame that runs a queued tick, under TickCap.
	QueuedStep time.Duration
	// ForceOneTick, if set, makes the accumulator count 1 while it is true, under TickCap.
	ForceOneTick *atomic.Bool

	// RelativeDeadline times each frame from the start of the one before, not by a grid.
	RelativeDeadline bool
	// StartWithin is how early a frame may start.
	StartWithin time.Duration
	// FixedMargins waits by DestinySleepFrom and DestinySleepMargin in place of Config.Wait.
	FixedMargins bool
	// VblankTimeout, if set, is how long to go without a refresh before pacing by timer.
	VblankTimeout time.Duration
	// WakesForTicks starts a frame when a tick is due, not on a grid of frames.
	WakesForTicks bool
	// AlwaysVsync wants vsync under any pacing.
	AlwaysVsync bool
}

// plainRules is shared, so that each stepper of a fleet need not have its own.
var plainRules Rules

// Rules returns the rules that the quirks stand for. They must not be changed.
func (q Quirks) Rules() *Rules {
	if q == (Quirks{}) {
		return &plainRules
	}
	r := &Rules{FixedMargins: q.DestinyPump, WakesForTicks: q.XNA, AlwaysVsync: q.XNA}
	if q.Destiny {
		r.OneRate, r.TickCap, r.QueuedStep, r.ForceOneTick = true, DestinyTickCap, DestinyQueuedStep, q.ForceOneTick
		r.RelativeDeadline, r.StartWithin, r.VblankTimeout = true, DestinyStartWithin, DestinyVblankTimeout
	}
	return r
}
