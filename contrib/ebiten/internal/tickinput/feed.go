package tickinput

import (
	"iter"
	"slices"
)

// edges returns the controls for the press and the release of a key or a mouse button.
func (c Control) edges() (press, release Control, ok bool) {
	switch c.Kind {
	case Key:
		return Of(KeyPress, 0, c.Code), Of(KeyRelease, 0, c.Code), true
	case MouseButton:
		return Of(MousePress, 0, c.Code), Of(MouseRelease, 0, c.Code), true
	default:
		return press, release, false
	}
}

// button returns the key or the mouse button that a control is about.
func (c Control) button() (button Control, ok bool) {
	switch c.Kind {
	case Key, KeyPress, KeyRelease:
		return Of(Key, 0, c.Code), true
	case MouseButton, MousePress, MouseRelease:
		return Of(MouseButton, 0, c.Code), true
	default:
		return button, false
	}
}

// Strokes yields the presses (true) and releases (false) of keys and mouse buttons that turn the sample before into this one.
func (s Sample) Strokes(before Sample) iter.Seq2[Control, bool] {
	return func(yield func(Control, bool) bool) {
		var done []Control
		for _, r := range slices.Concat(before, s) {
			button, ok := r.button()
			if !ok || slices.Contains(done, button) {
				continue
			}
			done = append(done, button)
			press, release, _ := button.edges()
			was, is := before.Has(button), s.Has(button)
			released := s.Has(release) || was && !is
			pressed := s.Has(press) || !was && (is || released)
			if pressed && !yield(button, true) || released && !yield(button, false) || released && is && !yield(button, true) {
				return
			}
		}
	}
}

// The engine reports a modifier key as down for all of the Update in which it is released.
var modifiers = [...]int64{
	KeyCode("AltLeft"), KeyCode("AltRight"), KeyCode("ControlLeft"), KeyCode("ControlRight"),
	KeyCode("MetaLeft"), KeyCode("MetaRight"), KeyCode("ShiftLeft"), KeyCode("ShiftRight"),
}

// Settled returns a copy in which a modifier is down only if it really was. If a modifier was both pressed and released
// before one Update, the engine does not tell which came last. The next Update does, as the key is then held or released.
func (s Sample) Settled(next Sample) Sample {
	s = slices.Clone(s)
	for _, code := range modifiers {
		key, press, release := Of(Key, 0, code), Of(KeyPress, 0, code), Of(KeyRelease, 0, code)
		// If the next Update has a press too, it reports the same either way.
		stayedDown := s.Has(press) && next.Has(key) && !next.Has(press)
		if s.Has(release) && !stayedDown {
			s.Remove(key)
		}
	}
	return s
}

// ReleasedEarly is Settled for a sample with no edges, in which a modifier was up as soon as it had been released.
// The copy releases a modifier that next lacks, so that the engine reports it as down in the same Updates.
func (s Sample) ReleasedEarly(next Sample) Sample {
	s = slices.Clone(s)
	for _, code := range modifiers {
		if key := Of(Key, 0, code); s.Has(key) && !next.Has(key) {
			s.Remove(key)
			s.SetIf(Of(KeyRelease, 0, code), true)
		}
	}
	return s
}

// Equal reports whether two samples have the same controls and values.
func (s Sample) Equal(other Sample) bool {
	return slices.EqualFunc(s, other, func(a, b Reading) bool { return a.Control == b.Control && a.Value == b.Value })
}

// Differences yields the controls that have another value in the other sample, or that only one has.
func (s Sample) Differences(other Sample) iter.Seq[Control] {
	return func(yield func(Control) bool) {
		for _, r := range s {
			if (!other.Has(r.Control) || other.Get(r.Control).Value != r.Value) && !yield(r.Control) {
				return
			}
		}
		for _, r := range other {
			if !s.Has(r.Control) && !yield(r.Control) {
				return
			}
		}
	}
}
