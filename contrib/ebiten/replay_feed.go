//go:build !js && !android && !ios && !nintendosdk && !playstation5

package taktebiten

import (
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/exp/vmhost"

	"github.com/takt/takt/contrib/ebiten/internal/keycode"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// feeder gives a guest's engine the events that make it report a recorded sample. It undoes what engine.Sample does.
type feeder struct {
	before tickinput.Sample
	text   *vmhost.GuestTextInput // the latest that the game has opened with exp/textinput
}

func (f *feeder) beginText(text *vmhost.GuestTextInput) { f.text = text }

func (f *feeder) feed(guest *vmhost.GuestSession, input tickinput.Sample, monitorScale float64) {
	defer func() { f.before = input }()
	if !input.HasEventsSince(f.before) && input.Equal(f.before) {
		return
	}
	for button, down := range input.Strokes(f.before) {
		stroke(guest, button, down)
	}
	guest.MoveCursor(input.InWindow(tickinput.Cursor, 0, monitorScale))
	guest.ScrollWheel(input.Value(tickinput.Wheel, 0, tickinput.X), input.Value(tickinput.Wheel, 0, tickinput.Y))
	for _, r := range f.before {
		if r.Kind == tickinput.Touch && r.Code == tickinput.X && !input.Has(r.Control) {
			guest.ReleaseTouch(ebiten.TouchID(r.Device))
		}
	}
	var typed []rune
	var pads []vmhost.GamepadState
	for _, r := range input {
		switch {
		case r.Kind == tickinput.Char:
			typed = append(typed, rune(r.Value))
			guest.TypeRune(rune(r.Value))
		case r.Kind == tickinput.Pad:
			pads = append(pads, padState(input, r.Device))
		case r.Kind == tickinput.Touch && r.Code == tickinput.X:
			x, y := input.InWindow(tickinput.Touch, r.Device, monitorScale)
			if f.before.Has(r.Control) {
				guest.MoveTouch(ebiten.TouchID(r.Device), x, y)
			} else {
				guest.PressTouch(ebiten.TouchID(r.Device), x, y)
			}
		}
	}
	guest.UpdateGamepads(pads)
	if len(typed) > 0 && f.text != nil && !f.text.IsClosed() {
		f.text.Commit(string(typed))
	}
}

func stroke(guest *vmhost.GuestSession, button tickinput.Control, down bool) {
	switch key := keycode.Key(button.Code); {
	case button.Kind == tickinput.MouseButton && down:
		guest.PressMouseButton(ebiten.MouseButton(button.Code))
	case button.Kind == tickinput.MouseButton:
		guest.ReleaseMouseButton(ebiten.MouseButton(button.Code))
	case !keycode.IsPhysical(key): // version 1 has KeyShift and the like as well as the keys behind them
	case down:
		guest.PressKey(key)
	default:
		guest.ReleaseKey(key)
	}
}

func padState(input tickinput.Sample, id int64) vmhost.GamepadState {
	const most = 256 // axes or buttons, in a damaged recording
	pad := vmhost.GamepadState{
		ID: ebiten.GamepadID(id), Name: input.Text(tickinput.PadName, id), SDLID: input.Text(tickinput.PadSDLID, id),
		StandardAxes:    map[ebiten.StandardGamepadAxis]float64{},
		StandardButtons: map[ebiten.StandardGamepadButton]vmhost.GamepadStandardButtonState{},
	}
	for axis := range int64(min(input.Value(tickinput.PadFact, id, tickinput.Axes), most)) {
		pad.Axes = append(pad.Axes, input.Value(tickinput.PadAxis, id, axis))
	}
	for button := range int64(min(input.Value(tickinput.PadFact, id, tickinput.Buttons), most)) {
		pad.Buttons = append(pad.Buttons, input.Has(tickinput.Of(tickinput.PadButton, id, button)))
	}
	for _, r := range input {
		switch {
		case r.Device != id:
		case r.Kind == tickinput.StandardAxisExists:
			pad.StandardAxes[ebiten.StandardGamepadAxis(r.Code)] = input.Value(tickinput.StandardAxis, id, r.Code)
		case r.Kind == tickinput.StandardButtonExists:
			pad.StandardButtons[ebiten.StandardGamepadButton(r.Code)] = vmhost.GamepadStandardButtonState{
				Pressed: input.Has(tickinput.Of(tickinput.StandardButton, id, r.Code)),
				Value:   input.Value(tickinput.StandardButtonValue, id, r.Code),
			}
		}
	}
	return pad
}
