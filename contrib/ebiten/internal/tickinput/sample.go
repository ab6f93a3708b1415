// Package tickinput is a player's input as one of the engine's Updates sees it, in a form that can be recorded. It knows no engine.
package tickinput

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
)

// Kind is a kind of control. Recordings hold these numbers, so add new ones at the end.
type Kind uint8

// The kinds. A control that is off, or at zero, is left out of a sample.
const (
	Key Kind = iota // it is still down; Code is a KeyCode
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

	// A key or a mouse button can go down and up between two Updates, so the engine reports those edges too.
	KeyPress
	KeyRelease
	MousePress
	MouseRelease

	PadName  // Code counts its bytes
	PadSDLID // the same
	Screen   // Code is OutsideWidth or the like
	Status   // Code is CapsLockOn or the like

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

// The codes of Screen: what Layout was given, what it returned, and the monitor's scale.
const (
	OutsideWidth = iota
	OutsideHeight
	Width
	Height
	Scale
)

// The codes of Status.
const (
	CapsLockOn = iota
	NumLockOff
	Unfocused
)

// KeyCode is the number that recordings hold for a key. The engine's own numbers move when it gains a key, so this comes from the name.
func KeyCode(name string) int64 { return int64(crc32.ChecksumIEEE([]byte(name))) }

// isSwitch reports whether coming and going are events.
func (k Kind) isSwitch() bool { return k <= Touch }

// isMomentary reports whether every sample that has it is an event.
func (k Kind) isMomentary() bool { return k >= Wheel && k <= Window || k.isEdge() }

func (k Kind) isEdge() bool { return k >= KeyPress && k <= MouseRelease }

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
	// Ticks is for how many of the engine's Updates it has been on.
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

// Remove turns a control off.
func (s *Sample) Remove(c Control) {
	if i, found := s.find(c); found {
		*s = slices.Delete(*s, i, i+1)
	}
}

// Value returns a control's value, or 0 if it is left out.
func (s Sample) Value(kind Kind, device, code int64) float64 {
	return s.Get(Control{kind, device, code}).Value
}

// SetText adds a text, a byte at a time.
func (s *Sample) SetText(kind Kind, device int64, text string) {
	for i := range len(text) {
		s.Set(Of(kind, device, i), float64(text[i]))
	}
}

// Text returns what SetText was given.
func (s Sample) Text(kind Kind, device int64) string {
	var text []byte
	for _, r := range s {
		if r.Kind == kind && r.Device == device {
			text = append(text, byte(r.Value))
		}
	}
	return string(text)
}

// CountTicks fills in each reading's Ticks.
func (s Sample) CountTicks(before Sample) {
	for i, r := range s {
		s[i].Ticks = before.Get(r.Control).Ticks + 1
		if press, _, ok := r.edges(); ok && s.Has(press) {
			s[i].Ticks = 1
		}
	}
}

// Earlier returns what was held so many Updates before, as far as the Ticks tell, with no events.
// The screen is taken to have been the same.
func (s Sample) Earlier(updates int64) Sample {
	return slices.DeleteFunc(slices.Clone(s), func(r Reading) bool {
		return r.Kind.isMomentary() || r.Kind != Screen && int64(r.Ticks) <= updates
	})
}

// Unchanged returns for how many Updates after Earlier(updates) no further control comes on, up to this sample's own.
func (s Sample) Unchanged(updates int64) int64 {
	unchanged := updates
	for _, r := range s {
		if ticks := int64(r.Ticks); ticks <= updates {
			unchanged = min(unchanged, updates-ticks)
		}
	}
	return unchanged
}

// AppendEdges appends the controls that say that something went down or up in this Update.
func (s Sample) AppendEdges(edges []Control) []Control {
	for _, r := range s {
		isButton := r.Kind == PadButton || r.Kind == StandardButton
		if r.Kind.isEdge() || isButton && r.Ticks == 1 {
			edges = append(edges, r.Control)
		}
	}
	return edges
}

// HasEventsSince reports whether there is anything that only one tick may see, such as a press or a turn of the wheel.
func (s Sample) HasEventsSince(before Sample) bool {
	return slices.ContainsFunc(s, func(r Reading) bool { return r.Kind.isMomentary() || r.Kind.isSwitch() && !before.Has(r.Control) }) ||
		slices.ContainsFunc(before, func(r Reading) bool { return r.Kind.isSwitch() && !s.Has(r.Control) })
}
