package takt

import (
	"math"
	"time"
)

// Now reads the loop's clock, the one that stamps its frames.
func (l *Loop) Now() time.Duration { return l.clock.Now() }

// EndWork marks the end of this frame's work. Call it just before the buffer
// swap, so that time blocked in vsync does not count against the headroom. Under
// [PaceHost], call it when the frame is drawn: from there to the next Next is the host's time.
func (l *Loop) EndWork() { l.meter.endWork() }

// SuppressDraw skips this frame's draw: [Loop.Run] leaves out Draw and Present,
// and observers do not count one. Call it from Update.
func (l *Loop) SuppressDraw() { l.meter.suppressed.Store(l.meter.frame.Load()) }

// WantsVsync reports whether the renderer should wait for the display when it
// presents. It is false for servers and for loops that are meant to run flat out.
func (l *Loop) WantsVsync() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pacing != PaceServer && l.pacing != PaceUncapped || l.rules.AlwaysVsync
}

// Latest returns the frame that is running, or the last that ran; its Index is 0
// before the first. It never holds up the loop, so render, audio and network
// goroutines can call it freely.
func (l *Loop) Latest() Frame { return l.latest.Load() }

// Headroom returns the share of real time that recent frames would leave free at
// the configured rates and scale:
//
//	1 − (cost of a tick × ticks a second + cost of a draw × frames a second)
//
// It is the same under every pacing, and negative under overload.
func (l *Loop) Headroom() float64 { return math.Float64frombits(l.headroom.Load()) }

// Ledger returns the account of time up to the latest frame.
func (l *Loop) Ledger() Ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stepper.Ledger()
}
