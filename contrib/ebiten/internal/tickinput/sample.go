// Package tickinput is a player's input as each tick sees it, in a form that can be recorded. It knows no engine.
package tickinput

import (
	"cmp"
	"math"
	"slices"
)

// Kind is a kind of control. Recordings hold these numbers, so add new ones at the end.
type Kind uint8

// The kinds. A control that is off, or at zero, is left out of a sample.
const (
	Key Kind = iota
	MouseButton
	Pad // it is connected
	PadButton
	StandardButton
	Touch // Code is X or Y; it is in the sample even at zero
	Wheel // Code is X or Y
	Char  // Code counts the characters of one tick
	Window
	Cursor  // Code is X or Y
	PadFact // Code is Axes, Buttons or StandardLayout
	PadAxis
	StandardAxis
	StandardButtonValue
	StandardAxisExists
	StandardButtonExists

	kinds
)

// The codes of a place.
const (
	X = iota
	Y
)

// The codes of PadFact.
const (
	Axes = iota
	Buttons
	StandardLayout
)

// The codes of Window.
const (
	Closing = iota
	DroppedFiles
)

// isSwitch reports whether coming and going are events.
func (k Kind) isSwitch() bool { return k <= Touch }

// isMomentary reports whether every sample that has it is an event.
func (k Kind) isMomentary() bool { return k >= Wheel && k <= Window }

// Control is a key, an axis or the like. Device is a pad's or a touch's ID.
type Control struct {
	Kind   Kind  `json:"kind"`
	Device int64 `json:"device"`
	Code   int64 `json:"code"`
}

// Of returns a control from the engine's own types.
func Of[D, C ~int | ~int64](kind Kind, device D, code C) Control {
	return Control{kind, int64(device), int64(code)}
}

// Reading is a control's value.
type Reading struct {
	Control
	Value float64 `json:"value"`
	// Ticks is for how many it has been in the sample.
	Ticks int `json:"ticks"`
}

// Sample is every control at one moment, in order.
type Sample []Reading

func (s Sample) find(c Control) (int, bool) {
	return slices.BinarySearchFunc(s, c, func(r Reading, c Control) int {
		return cmp.Or(cmp.Compare(r.Kind, c.Kind), cmp.Compare(r.Device, c.Device), cmp.Compare(r.Code, c.Code))
	})
}

// Get returns the zero Reading for a control that is left out.
func (s Sample) Get(c Control) Reading {
	if i, found := s.find(c); found {
		return s[i]
	}
	return Reading{}
}

// Has reports whether a control is on.
func (s Sample) Has(c Control) bool {
	_, found := s.find(c)
	return found
}

// Set adds a control's value.
func (s *Sample) Set(c Control, value float64) {
	if value == 0 && c.Kind != Touch || math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	i, found := s.find(c)
	if !found {
		*s = slices.Insert(*s, i, Reading{Control: c})
	}
	(*s)[i].Value = value
}

// SetIf adds a control if it is on.
func (s *Sample) SetIf(c Control, on bool) {
	if on {
		s.Set(c, 1)
	}
}

// HasEventsSince reports whether there is anything that only one tick may see, such as a press or a turn of the wheel.
func (s Sample) HasEventsSince(before Sample) bool {
	return slices.ContainsFunc(s, func(r Reading) bool { return r.Kind.isMomentary() || r.Kind.isSwitch() && !before.Has(r.Control) }) ||
		slices.ContainsFunc(before, func(r Reading) bool { return r.Kind.isSwitch() && !s.Has(r.Control) })
}
