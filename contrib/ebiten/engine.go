package taktebiten

import (
	"runtime"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/takt/takt/contrib/ebiten/internal/keycode"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// engine implements drive.Engine. It keeps its slices, so that a sample allocates nothing.
type engine struct {
	layout layout

	keys    []ebiten.Key
	chars   []rune
	touches []ebiten.TouchID
	pads    []ebiten.GamepadID
}

// layout is what the game's Layout was last given, and what it returned.
type layout struct {
	outsideWidth, outsideHeight, width, height float64
	scale                                      float64 // the monitor's, or 0 if it has not been asked at this size
}

// layOut calls the game's Layout as the engine does.
func (e *engine) layOut(game ebiten.Game, outsideWidth, outsideHeight float64) (width, height float64) {
	if exact, ok := game.(ebiten.LayoutFer); ok {
		width, height = exact.LayoutF(outsideWidth, outsideHeight)
	} else {
		w, h := game.Layout(max(int(outsideWidth), 1), max(int(outsideHeight), 1))
		width, height = float64(w), float64(h)
	}
	if next := (layout{outsideWidth, outsideHeight, width, height, e.layout.scale}); next != e.layout {
		e.layout, e.layout.scale = next, 0
	}
	return width, height
}

func (*engine) TPS() int       { return ebiten.TPS() }
func (*engine) SetTPS(tps int) { ebiten.SetTPS(tps) }

func (*engine) Throttled() bool {
	return runtime.GOOS != "windows" && runtime.GOOS != "js" && !ebiten.IsFocused()
}

func setPair[D ~int](s *tickinput.Sample, kind tickinput.Kind, device D, x, y float64) {
	s.Set(tickinput.Of(kind, device, tickinput.X), x)
	s.Set(tickinput.Of(kind, device, tickinput.Y), y)
}

func (e *engine) Sample(s *tickinput.Sample) {
	e.sampleKeys(s)
	for button := range ebiten.MouseButtonMax + 1 {
		s.SetIf(tickinput.Of(tickinput.MouseButton, 0, button), inpututil.MouseButtonPressDuration(button) > 0)
		s.SetIf(tickinput.Of(tickinput.MousePress, 0, button), inpututil.IsMouseButtonJustPressed(button))
		s.SetIf(tickinput.Of(tickinput.MouseRelease, 0, button), inpututil.IsMouseButtonJustReleased(button))
	}
	x, y := ebiten.CursorPositionF()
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
		x, y := ebiten.TouchPositionF(id)
		setPair(s, tickinput.Touch, id, x, y)
	}
	for _, id := range e.pads {
		samplePad(s, id)
	}
}

// sampleKeys asks for durations, since a key that has been tapped is "pressed" even though it is up again.
func (e *engine) sampleKeys(s *tickinput.Sample) {
	e.keys = inpututil.AppendPressedKeys(e.keys[:0])
	for _, key := range e.keys {
		s.SetIf(tickinput.Of(tickinput.Key, 0, keycode.Of(key)), inpututil.KeyPressDuration(key) > 0)
	}
	e.keys = inpututil.AppendJustPressedKeys(e.keys[:0])
	for _, key := range e.keys {
		s.SetIf(tickinput.Of(tickinput.KeyPress, 0, keycode.Of(key)), true)
	}
	e.keys = inpututil.AppendJustReleasedKeys(e.keys[:0])
	for _, key := range e.keys {
		s.SetIf(tickinput.Of(tickinput.KeyRelease, 0, keycode.Of(key)), true)
	}
}

func (e *engine) Describe(s *tickinput.Sample) {
	if e.layout.scale == 0 {
		e.layout.scale = monitorScale()
	}
	e.layout.describe(s)
	s.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.CapsLockOn), ebiten.IsCapsLockOn())
	s.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.NumLockOff), !ebiten.IsNumLockOn())
	s.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.Unfocused), !ebiten.IsFocused())
	for _, id := range e.pads {
		s.SetText(tickinput.PadName, int64(id), ebiten.GamepadName(id))
		s.SetText(tickinput.PadSDLID, int64(id), ebiten.GamepadSDLID(id))
	}
}

func (l *layout) describe(s *tickinput.Sample) {
	s.Set(tickinput.Of(tickinput.Screen, 0, tickinput.OutsideWidth), l.outsideWidth)
	s.Set(tickinput.Of(tickinput.Screen, 0, tickinput.OutsideHeight), l.outsideHeight)
	s.Set(tickinput.Of(tickinput.Screen, 0, tickinput.Width), l.width)
	s.Set(tickinput.Of(tickinput.Screen, 0, tickinput.Height), l.height)
	s.Set(tickinput.Of(tickinput.Screen, 0, tickinput.Scale), l.scale)
}

func monitorScale() float64 {
	if monitor := ebiten.Monitor(); monitor != nil {
		return monitor.DeviceScaleFactor()
	}
	return 1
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
