package taktebiten

import (
	"runtime"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/keycode"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// engine implements drive.Engine. It keeps its slices, so that a sample allocates nothing.
type engine struct {
	chars   []rune
	touches []ebiten.TouchID
	pads    []ebiten.GamepadID
}

func (*engine) TPS() int       { return ebiten.TPS() }
func (*engine) SetTPS(tps int) { ebiten.SetTPS(tps) }

func (*engine) Throttled() bool {
	return runtime.GOOS != "windows" && runtime.GOOS != "js" && !ebiten.IsFocused()
}

func setPair[D ~int, V int | float64](s *tickinput.Sample, kind tickinput.Kind, device D, x, y V) {
	s.Set(tickinput.Of(kind, device, tickinput.X), float64(x))
	s.Set(tickinput.Of(kind, device, tickinput.Y), float64(y))
}

func (e *engine) Sample(s *tickinput.Sample) {
	for key := range ebiten.KeyMax + 1 {
		s.SetIf(tickinput.Of(tickinput.Key, 0, keycode.Of(key)), ebiten.IsKeyPressed(key))
	}
	for button := range ebiten.MouseButtonMax + 1 {
		s.SetIf(tickinput.Of(tickinput.MouseButton, 0, button), ebiten.IsMouseButtonPressed(button))
	}
	x, y := ebiten.CursorPosition()
	setPair(s, tickinput.Cursor, 0, x, y)
	wheelX, wheelY := ebiten.Wheel()
	setPair(s, tickinput.Wheel, 0, wheelX, wheelY)
	s.SetIf(tickinput.Of(tickinput.Window, 0, tickinput.Closing), ebiten.IsWindowBeingClosed())
	s.SetIf(tickinput.Of(tickinput.Window, 0, tickinput.DroppedFiles), ebiten.DroppedFiles() != nil)

	e.chars, e.touches, e.pads = ebiten.AppendInputChars(e.chars[:0]), ebiten.AppendTouchIDs(e.touches[:0]), ebiten.AppendGamepadIDs(e.pads[:0])
	for i, char := range e.chars {
		s.Set(tickinput.Of(tickinput.Char, 0, i), float64(char))
	}
	for _, id := range e.touches {
		x, y := ebiten.TouchPosition(id)
		setPair(s, tickinput.Touch, id, x, y)
	}
	for _, id := range e.pads {
		samplePad(s, id)
	}
}

func samplePad(s *tickinput.Sample, id ebiten.GamepadID) {
	axes, buttons, standard := ebiten.GamepadAxisCount(id), ebiten.GamepadButtonCount(id), ebiten.IsStandardGamepadLayoutAvailable(id)
	s.SetIf(tickinput.Of(tickinput.Pad, id, 0), true)
	s.Set(tickinput.Of(tickinput.PadFact, id, tickinput.Axes), float64(axes))
	s.Set(tickinput.Of(tickinput.PadFact, id, tickinput.Buttons), float64(buttons))
	s.SetIf(tickinput.Of(tickinput.PadFact, id, tickinput.StandardLayout), standard)
	for axis := range axes {
		s.Set(tickinput.Of(tickinput.PadAxis, id, axis), ebiten.GamepadAxisValue(id, axis))
	}
	for button := range ebiten.GamepadButton(buttons) {
		s.SetIf(tickinput.Of(tickinput.PadButton, id, button), ebiten.IsGamepadButtonPressed(id, button))
	}
	if !standard {
		return
	}
	for axis := range ebiten.StandardGamepadAxisMax + 1 {
		s.SetIf(tickinput.Of(tickinput.StandardAxisExists, id, axis), ebiten.IsStandardGamepadAxisAvailable(id, axis))
		s.Set(tickinput.Of(tickinput.StandardAxis, id, axis), ebiten.StandardGamepadAxisValue(id, axis))
	}
	for button := range ebiten.StandardGamepadButtonMax + 1 {
		s.SetIf(tickinput.Of(tickinput.StandardButtonExists, id, button), ebiten.IsStandardGamepadButtonAvailable(id, button))
		s.SetIf(tickinput.Of(tickinput.StandardButton, id, button), ebiten.IsStandardGamepadButtonPressed(id, button))
		s.Set(tickinput.Of(tickinput.StandardButtonValue, id, button), ebiten.StandardGamepadButtonValue(id, button))
	}
}
