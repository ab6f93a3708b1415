package inpututil

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

func appendButtons[B ~int](buttons []B, from tickinput.Sample, kind tickinput.Kind, id ebiten.GamepadID, passes test) []B {
	for _, r := range from {
		if r.Kind == kind && r.Device == int64(id) && is(passes, r.Control) {
			buttons = append(buttons, B(r.Code))
		}
	}
	return buttons
}

// AppendGamepadIDs is ebiten.AppendGamepadIDs, by ticks.
func AppendGamepadIDs(ids []ebiten.GamepadID) []ebiten.GamepadID {
	return appendDevices(ids, tickinput.Current().Now, tickinput.Pad, held)
}

// AppendJustConnectedGamepadIDs is inpututil.AppendJustConnectedGamepadIDs, by ticks.
func AppendJustConnectedGamepadIDs(ids []ebiten.GamepadID) []ebiten.GamepadID {
	return appendDevices(ids, tickinput.Current().Now, tickinput.Pad, began)
}

// JustConnectedGamepadIDs is inpututil.JustConnectedGamepadIDs, by ticks.
func JustConnectedGamepadIDs() []ebiten.GamepadID {
	return AppendJustConnectedGamepadIDs(nil)
}

// IsGamepadJustDisconnected is inpututil.IsGamepadJustDisconnected, by ticks.
func IsGamepadJustDisconnected(id ebiten.GamepadID) bool {
	return is(ended, tickinput.Of(tickinput.Pad, id, 0))
}

// GamepadAxisCount is ebiten.GamepadAxisCount, by ticks.
func GamepadAxisCount(id ebiten.GamepadID) int {
	return int(reading(tickinput.Of(tickinput.PadFact, id, tickinput.Axes)).Value)
}

// GamepadButtonCount is ebiten.GamepadButtonCount, by ticks.
func GamepadButtonCount(id ebiten.GamepadID) int {
	return int(reading(tickinput.Of(tickinput.PadFact, id, tickinput.Buttons)).Value)
}

// GamepadAxisValue is ebiten.GamepadAxisValue, by ticks.
func GamepadAxisValue(id ebiten.GamepadID, axis ebiten.GamepadAxisType) float64 {
	return reading(tickinput.Of(tickinput.PadAxis, id, axis)).Value
}

// IsGamepadButtonPressed is ebiten.IsGamepadButtonPressed, by ticks.
func IsGamepadButtonPressed(id ebiten.GamepadID, button ebiten.GamepadButton) bool {
	return is(held, tickinput.Of(tickinput.PadButton, id, button))
}

// AppendPressedGamepadButtons is inpututil.AppendPressedGamepadButtons, by ticks.
func AppendPressedGamepadButtons(id ebiten.GamepadID, buttons []ebiten.GamepadButton) []ebiten.GamepadButton {
	return appendButtons(buttons, tickinput.Current().Now, tickinput.PadButton, id, held)
}

// IsGamepadButtonJustPressed is inpututil.IsGamepadButtonJustPressed, by ticks.
func IsGamepadButtonJustPressed(id ebiten.GamepadID, button ebiten.GamepadButton) bool {
	return is(began, tickinput.Of(tickinput.PadButton, id, button))
}

// AppendJustPressedGamepadButtons is inpututil.AppendJustPressedGamepadButtons, by ticks.
func AppendJustPressedGamepadButtons(id ebiten.GamepadID, buttons []ebiten.GamepadButton) []ebiten.GamepadButton {
	return appendButtons(buttons, tickinput.Current().Now, tickinput.PadButton, id, began)
}

// IsGamepadButtonJustReleased is inpututil.IsGamepadButtonJustReleased, by ticks.
func IsGamepadButtonJustReleased(id ebiten.GamepadID, button ebiten.GamepadButton) bool {
	return is(ended, tickinput.Of(tickinput.PadButton, id, button))
}

// AppendJustReleasedGamepadButtons is inpututil.AppendJustReleasedGamepadButtons, by ticks.
func AppendJustReleasedGamepadButtons(id ebiten.GamepadID, buttons []ebiten.GamepadButton) []ebiten.GamepadButton {
	return appendButtons(buttons, tickinput.Current().Before, tickinput.PadButton, id, ended)
}

// GamepadButtonPressDuration is inpututil.GamepadButtonPressDuration, by ticks.
func GamepadButtonPressDuration(id ebiten.GamepadID, button ebiten.GamepadButton) int {
	return reading(tickinput.Of(tickinput.PadButton, id, button)).Ticks
}

// IsStandardGamepadButtonPressed is ebiten.IsStandardGamepadButtonPressed, by ticks.
func IsStandardGamepadButtonPressed(id ebiten.GamepadID, button ebiten.StandardGamepadButton) bool {
	return is(held, tickinput.Of(tickinput.StandardButton, id, button))
}

// AppendPressedStandardGamepadButtons is inpututil.AppendPressedStandardGamepadButtons, by ticks.
func AppendPressedStandardGamepadButtons(id ebiten.GamepadID, buttons []ebiten.StandardGamepadButton) []ebiten.StandardGamepadButton {
	return appendButtons(buttons, tickinput.Current().Now, tickinput.StandardButton, id, held)
}

// IsStandardGamepadButtonJustPressed is inpututil.IsStandardGamepadButtonJustPressed, by ticks.
func IsStandardGamepadButtonJustPressed(id ebiten.GamepadID, button ebiten.StandardGamepadButton) bool {
	return is(began, tickinput.Of(tickinput.StandardButton, id, button))
}

// AppendJustPressedStandardGamepadButtons is inpututil.AppendJustPressedStandardGamepadButtons, by ticks.
func AppendJustPressedStandardGamepadButtons(id ebiten.GamepadID, buttons []ebiten.StandardGamepadButton) []ebiten.StandardGamepadButton {
	return appendButtons(buttons, tickinput.Current().Now, tickinput.StandardButton, id, began)
}

// IsStandardGamepadButtonJustReleased is inpututil.IsStandardGamepadButtonJustReleased, by ticks.
func IsStandardGamepadButtonJustReleased(id ebiten.GamepadID, button ebiten.StandardGamepadButton) bool {
	return is(ended, tickinput.Of(tickinput.StandardButton, id, button))
}

// AppendJustReleasedStandardGamepadButtons is inpututil.AppendJustReleasedStandardGamepadButtons, by ticks.
func AppendJustReleasedStandardGamepadButtons(id ebiten.GamepadID, buttons []ebiten.StandardGamepadButton) []ebiten.StandardGamepadButton {
	return appendButtons(buttons, tickinput.Current().Before, tickinput.StandardButton, id, ended)
}

// StandardGamepadButtonPressDuration is inpututil.StandardGamepadButtonPressDuration, by ticks.
func StandardGamepadButtonPressDuration(id ebiten.GamepadID, button ebiten.StandardGamepadButton) int {
	return reading(tickinput.Of(tickinput.StandardButton, id, button)).Ticks
}

// IsStandardGamepadLayoutAvailable is ebiten.IsStandardGamepadLayoutAvailable, by ticks.
func IsStandardGamepadLayoutAvailable(id ebiten.GamepadID) bool {
	return is(held, tickinput.Of(tickinput.PadFact, id, tickinput.StandardLayout))
}

// IsStandardGamepadAxisAvailable is ebiten.IsStandardGamepadAxisAvailable, by ticks.
func IsStandardGamepadAxisAvailable(id ebiten.GamepadID, axis ebiten.StandardGamepadAxis) bool {
	return is(held, tickinput.Of(tickinput.StandardAxisExists, id, axis))
}

// StandardGamepadAxisValue is ebiten.StandardGamepadAxisValue, by ticks.
func StandardGamepadAxisValue(id ebiten.GamepadID, axis ebiten.StandardGamepadAxis) float64 {
	return reading(tickinput.Of(tickinput.StandardAxis, id, axis)).Value
}

// IsStandardGamepadButtonAvailable is ebiten.IsStandardGamepadButtonAvailable, by ticks.
func IsStandardGamepadButtonAvailable(id ebiten.GamepadID, button ebiten.StandardGamepadButton) bool {
	return is(held, tickinput.Of(tickinput.StandardButtonExists, id, button))
}

// StandardGamepadButtonValue is ebiten.StandardGamepadButtonValue, by ticks.
func StandardGamepadButtonValue(id ebiten.GamepadID, button ebiten.StandardGamepadButton) float64 {
	return reading(tickinput.Of(tickinput.StandardButtonValue, id, button)).Value
}

// GamepadIDs is ebiten.GamepadIDs, by ticks.
func GamepadIDs() []ebiten.GamepadID {
	return AppendGamepadIDs(nil)
}

// GamepadAxis is ebiten.GamepadAxis, by ticks.
func GamepadAxis(id ebiten.GamepadID, axis ebiten.GamepadAxisType) float64 {
	return GamepadAxisValue(id, axis)
}

// GamepadAxisNum is ebiten.GamepadAxisNum, by ticks.
func GamepadAxisNum(id ebiten.GamepadID) int {
	return GamepadAxisCount(id)
}

// GamepadButtonNum is ebiten.GamepadButtonNum, by ticks.
func GamepadButtonNum(id ebiten.GamepadID) int {
	return GamepadButtonCount(id)
}
