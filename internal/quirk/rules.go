package quirk

import (
	"sync/atomic"
	"time"
)

// Destiny's constants.
const (
	TickCap       = 10
	QueuedStep    = 33333 * time.Microsecond
	SleepFrom     = 3 * time.Millisecond // with less to go, the pump spins
	SleepMargin   = 1500 * time.Microsecond
	StartWithin   = 13 * time.Microsecond
	VblankTimeout = 21683 * time.Microsecond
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
	// FixedMargins waits by SleepFrom and SleepMargin in place of Config.Wait.
	FixedMargins bool
	// VblankTimeout, if set, is how long to go without a refresh before pacing by timer.
	VblankTimeout time.Duration
	// WakesForTicks starts a frame when a tick is due, not on a grid of frames.
	WakesForTicks bool
	// AlwaysVsync wants vsync under any pacing.
	AlwaysVsync bool
}

// plain is shared, so that each stepper of a fleet need not have its own.
var plain Rules

// Rules returns the rules that the set stands for. They must not be changed.
func (s *Set) Rules() *Rules {
	if *s == (Set{}) {
		return &plain
	}
	r := &Rules{FixedMargins: s.DestinyPump, WakesForTicks: s.XNA, AlwaysVsync: s.XNA}
	if s.Destiny {
		r.OneRate, r.TickCap, r.QueuedStep, r.ForceOneTick = true, TickCap, QueuedStep, s.ForceOneTick
		r.RelativeDeadline, r.StartWithin, r.VblankTimeout = true, StartWithin, VblankTimeout
	}
	return r
}
