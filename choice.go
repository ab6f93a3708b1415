package takt

import (
	"fmt"
	"slices"
	"strings"
)

// Policy says what a frame does when ticks are due. Under every policy, a paused
// frame runs no tick and holds its alpha.
type Policy uint8

const (
	// CatchUp runs every tick that is due, up to the backlog limit.
	CatchUp Policy = iota
	// Queue runs one tick a frame and owes the rest. A Loop does not wait while
	// ticks are owed, so input is polled and a frame drawn between any two ticks.
	Queue
	// OnePerFrame counts each frame as one tick, however long it took, so the
	// game slows and speeds with the frame rate. The scale applies to that one
	// tick: at 0.5 every second frame ticks, and alpha is 0.5 in between.
	OnePerFrame
	// Variable runs one tick whose Delta is the frame's length times the scale,
	// cut to the backlog limit. A frame with no time runs none. Alpha is 0: draw
	// the current state.
	Variable
)

// Pacing says when a frame starts.
type Pacing uint8

const (
	// PaceCapped starts frames on a grid at the frame rate.
	PaceCapped Pacing = iota
	// PaceVblank starts frames in phase with a display. See [VblankConfig].
	PaceVblank
	// PaceServer starts a frame when a tick is due, draws nothing and never spins. With another
	// FrameRate than TickRate, frames come at that rate instead, so a lower one runs ticks in batches.
	PaceServer
	// PaceUncapped starts each frame as soon as the last has ended, up to 1 MHz.
	PaceUncapped
	// PaceHost lets a host decide when frames come: an engine, a browser or a swap that blocks. A host calls the
	// game unevenly, so takt learns the host's rate and filters the stamps to make motion even.
	// [Config.FrameRate], if set, is a cap. With no cap, a Loop never waits in a browser, and elsewhere makes at
	// most 1,000 frames a second.
	PaceHost
)

// Wait says how a [Loop] waits for a frame.
type Wait uint8

const (
	// WaitBalanced sleeps for most of the wait, and spins for the last moments, since a sleep can end late. It
	// spins for at most 5% of a frame.
	WaitBalanced Wait = iota
	// WaitPrecise spins for a little longer than its recent sleeps have overrun, up to 4.5 ms or three quarters of
	// a frame.
	WaitPrecise
	// WaitEco never spins.
	WaitEco
)

var (
	policyNames = names[Policy]{"Policy", []string{"catch-up", "queue", "one-per-frame", "variable"}}
	pacingNames = names[Pacing]{"Pacing", []string{"capped", "vblank", "server", "uncapped", "host"}}
	waitNames   = names[Wait]{"Wait", []string{"balanced", "precise", "eco"}}
)

// String returns "catch-up", "queue", "one-per-frame" or "variable".
func (p Policy) String() string { return policyNames.of(p) }

// MarshalText writes the name that String gives.
func (p Policy) MarshalText() ([]byte, error) { return []byte(p.String()), policyNames.check(p) }

// UnmarshalText reads the name that String gives.
func (p *Policy) UnmarshalText(text []byte) error { return policyNames.parse(p, text) }

// String returns "capped", "vblank", "server", "uncapped" or "host".
func (p Pacing) String() string { return pacingNames.of(p) }

// MarshalText writes the name that String gives.
func (p Pacing) MarshalText() ([]byte, error) { return []byte(p.String()), pacingNames.check(p) }

// UnmarshalText reads the name that String gives.
func (p *Pacing) UnmarshalText(text []byte) error { return pacingNames.parse(p, text) }

// String returns "balanced", "precise" or "eco".
func (w Wait) String() string { return waitNames.of(w) }

// MarshalText writes the name that String gives.
func (w Wait) MarshalText() ([]byte, error) { return []byte(w.String()), waitNames.check(w) }

// UnmarshalText reads the name that String gives.
func (w *Wait) UnmarshalText(text []byte) error { return waitNames.parse(w, text) }

// names spells the values of one choice.
type names[T ~uint8] struct {
	field  string
	values []string
}

func (n names[T]) of(value T) string {
	if int(value) >= len(n.values) {
		return fmt.Sprintf("%s(%d)", n.field, uint8(value))
	}
	return n.values[value]
}

func (n names[T]) check(value T) error {
	if int(value) >= len(n.values) {
		return n.unknown(fmt.Sprint(uint8(value)))
	}
	return nil
}

func (n names[T]) parse(value *T, text []byte) error {
	index := slices.Index(n.values, string(text))
	if index < 0 {
		return n.unknown(fmt.Sprintf("%q", text))
	}
	*value = T(index)
	return nil
}

func (n names[T]) unknown(value string) error {
	return fmt.Errorf("takt: %s is %s; want one of %s", n.field, value, strings.Join(n.values, ", "))
}
