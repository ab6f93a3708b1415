package takt

import (
	"math"
	"time"
)

// Pause stops game time. Frames go on, and so does the UI clock.
func (l *Loop) Pause() {
	l.mu.Lock()
	defer l.replan()
	l.stepper.Pause()
}

// Resume ends a pause. See [Stepper.Resume].
func (l *Loop) Resume() {
	l.mu.Lock()
	defer l.replan()
	l.stepper.Resume()
}

// Step pauses the game and runs n more ticks. See [Stepper.Step].
func (l *Loop) Step(n int) error {
	l.mu.Lock()
	defer l.replan()
	return l.stepper.Step(n)
}

// Sprint runs the next n ticks flat out; see [Stepper.Sprint]. Frames beyond the
// frame rate have SkipDraw set.
func (l *Loop) Sprint(n int) error {
	l.mu.Lock()
	defer l.replan()
	return l.stepper.Sprint(n)
}

// SetScale sets the speed of game time. See [Stepper.SetScale].
func (l *Loop) SetScale(scale float64) error {
	l.mu.Lock()
	defer l.replan()
	return l.stepper.SetScale(scale)
}

// RampScale moves one of the scales that multiply together. See [Stepper.RampScale].
func (l *Loop) RampScale(name string, to float64, over time.Duration) error {
	l.mu.Lock()
	defer l.replan()
	return l.stepper.RampScale(name, to, over)
}

// SetTickRate changes the tick rate, and the frame rate if none has been set.
func (l *Loop) SetTickRate(rate Rate) error {
	l.mu.Lock()
	defer l.replan()
	return l.stepper.SetTickRate(rate)
}

// SetFrameRate changes the frame rate.
func (l *Loop) SetFrameRate(rate Rate) error {
	l.mu.Lock()
	defer l.replan()
	return l.stepper.SetFrameRate(rate)
}

// Reset forgives lost time after a load. See [Stepper.Reset].
func (l *Loop) Reset() {
	l.mu.Lock()
	defer l.replan()
	l.stepper.Reset()
}

// SetFocused tells the loop whether its window has the focus. Without it, the
// loop follows [Config.Unfocused].
func (l *Loop) SetFocused(focused bool) {
	l.mu.Lock()
	defer l.replan()
	c := &l.stepper.controls
	if c.unfocused, c.changed = nil, true; !focused {
		c.unfocused = &l.unfocused
	}
}

// replan unlocks the loop after a control, and wakes it to plan its frame again.
func (l *Loop) replan() {
	if l.waiting {
		l.clock.Wake()
	}
	l.mu.Unlock()
}

// Now reads the loop's clock, the one that stamps its frames.
func (l *Loop) Now() time.Duration { return l.clock.Now() }

// EndWork marks the end of this frame's work. Call it just before the buffer
// swap, so that time blocked in vsync does not count against the headroom.
func (l *Loop) EndWork() { l.meter.endWork() }

// SuppressDraw skips this frame's draw: [Loop.Run] leaves out Draw and Present,
// and observers do not count one. Call it from Update.
func (l *Loop) SuppressDraw() { l.meter.suppressed.Store(l.meter.frame.Load()) }

// WantsVsync reports whether the renderer should wait for the display when it
// presents. It is false for servers and for loops that are meant to run flat out.
func (l *Loop) WantsVsync() bool { return l.vsync }

// Latest returns the frame that is running, or the last that ran; its Index is 0
// before the first. It never holds up the loop, so render, audio and network
// goroutines can call it freely.
func (l *Loop) Latest() Frame { return l.latest.Load() }

// Headroom returns the share of real time that recent frames would leave free at
// the configured rates:
//
//	1 − (cost of a tick × tick rate + cost of a draw × frame rate)
//
// It is the same under every policy and pacing, and negative under overload.
func (l *Loop) Headroom() float64 { return math.Float64frombits(l.headroom.Load()) }

// Ledger returns the account of time up to the latest frame.
func (l *Loop) Ledger() Ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stepper.Ledger()
}
