package inpututil

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

func pair[D ~int](s tickinput.Sample, kind tickinput.Kind, device D) (x, y float64) {
	return s.Get(tickinput.Of(kind, device, tickinput.X)).Value, s.Get(tickinput.Of(kind, device, tickinput.Y)).Value
}

func pixel(x, y float64) (int, int) { return int(x), int(y) }

// appendDevices appends the touches or the pads that pass a test.
func appendDevices[D ~int](ids []D, from tickinput.Sample, kind tickinput.Kind, passes test) []D {
	for _, r := range from {
		if r.Kind == kind && r.Code == 0 && is(passes, r.Control) {
			ids = append(ids, D(r.Device))
		}
	}
	return ids
}

// IsMouseButtonPressed is ebiten.IsMouseButtonPressed, by ticks.
func IsMouseButtonPressed(button ebiten.MouseButton) bool {
	return is(held, tickinput.Of(tickinput.MouseButton, 0, button))
}

// IsMouseButtonJustPressed is inpututil.IsMouseButtonJustPressed, by ticks.
func IsMouseButtonJustPressed(button ebiten.MouseButton) bool {
	return is(began, tickinput.Of(tickinput.MouseButton, 0, button))
}

// IsMouseButtonJustReleased is inpututil.IsMouseButtonJustReleased, by ticks.
func IsMouseButtonJustReleased(button ebiten.MouseButton) bool {
	return is(ended, tickinput.Of(tickinput.MouseButton, 0, button))
}

// MouseButtonPressDuration is inpututil.MouseButtonPressDuration, by ticks.
func MouseButtonPressDuration(button ebiten.MouseButton) int {
	return reading(tickinput.Of(tickinput.MouseButton, 0, button)).Ticks
}

// CursorPosition is ebiten.CursorPosition, by ticks.
func CursorPosition() (x, y int) {
	return pixel(pair(tickinput.Current().Now, tickinput.Cursor, 0))
}

// Wheel is ebiten.Wheel, by ticks.
func Wheel() (x, y float64) {
	return pair(tickinput.Current().Now, tickinput.Wheel, 0)
}

// AppendTouchIDs is ebiten.AppendTouchIDs, by ticks.
func AppendTouchIDs(ids []ebiten.TouchID) []ebiten.TouchID {
	return appendDevices(ids, tickinput.Current().Now, tickinput.Touch, held)
}

// AppendJustPressedTouchIDs is inpututil.AppendJustPressedTouchIDs, by ticks.
func AppendJustPressedTouchIDs(ids []ebiten.TouchID) []ebiten.TouchID {
	return appendDevices(ids, tickinput.Current().Now, tickinput.Touch, began)
}

// AppendJustReleasedTouchIDs is inpututil.AppendJustReleasedTouchIDs, by ticks.
func AppendJustReleasedTouchIDs(ids []ebiten.TouchID) []ebiten.TouchID {
	return appendDevices(ids, tickinput.Current().Before, tickinput.Touch, ended)
}

// JustPressedTouchIDs is inpututil.JustPressedTouchIDs, by ticks.
func JustPressedTouchIDs() []ebiten.TouchID {
	return AppendJustPressedTouchIDs(nil)
}

// IsTouchJustReleased is inpututil.IsTouchJustReleased, by ticks.
func IsTouchJustReleased(id ebiten.TouchID) bool {
	return is(ended, tickinput.Of(tickinput.Touch, id, 0))
}

// TouchPressDuration is inpututil.TouchPressDuration, by ticks.
func TouchPressDuration(id ebiten.TouchID) int {
	return reading(tickinput.Of(tickinput.Touch, id, 0)).Ticks
}

// TouchPosition is ebiten.TouchPosition, by ticks.
func TouchPosition(id ebiten.TouchID) (x, y int) {
	return pixel(pair(tickinput.Current().Now, tickinput.Touch, id))
}

// TouchPositionInPreviousTick is inpututil.TouchPositionInPreviousTick, by ticks.
func TouchPositionInPreviousTick(id ebiten.TouchID) (x, y int) {
	return pixel(pair(tickinput.Current().Before, tickinput.Touch, id))
}

// TouchIDs is ebiten.TouchIDs, by ticks.
func TouchIDs() []ebiten.TouchID {
	return AppendTouchIDs(nil)
}
