// Package inpututil is input that can be recorded and replayed. It has the functions of Ebitengine's
// inpututil, so a game changes only its import. It also has the input functions of package ebiten:
// write inpututil.IsKeyPressed for ebiten.IsKeyPressed, and so on.
//
// They give the input of the latest tick, live or from a replay, and durations count ticks exactly.
// Call them only from the game's own methods, under taktebiten.RunGame.
package inpututil

import (
	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/keycode"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// test is one of Held, Began and Ended.
type test = func(*tickinput.State, tickinput.Control) bool

var held, began, ended test = (*tickinput.State).Held, (*tickinput.State).Began, (*tickinput.State).Ended

func is(passes test, c tickinput.Control) bool { return passes(tickinput.Current(), c) }

func reading(c tickinput.Control) tickinput.Reading { return tickinput.Current().Now.Get(c) }

func ofKey(key ebiten.Key) tickinput.Control { return tickinput.Of(tickinput.Key, 0, keycode.Of(key)) }

func appendKeys(keys []ebiten.Key, passes test) []ebiten.Key {
	for key := range ebiten.KeyMax + 1 {
		if is(passes, ofKey(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// IsKeyPressed is ebiten.IsKeyPressed, by ticks.
func IsKeyPressed(key ebiten.Key) bool {
	return is(held, ofKey(key))
}

// IsKeyJustPressed is inpututil.IsKeyJustPressed, by ticks.
func IsKeyJustPressed(key ebiten.Key) bool {
	return is(began, ofKey(key))
}

// IsKeyJustReleased is inpututil.IsKeyJustReleased, by ticks.
func IsKeyJustReleased(key ebiten.Key) bool {
	return is(ended, ofKey(key))
}

// KeyPressDuration is inpututil.KeyPressDuration, by ticks.
func KeyPressDuration(key ebiten.Key) int {
	return reading(ofKey(key)).Ticks
}

// AppendPressedKeys is inpututil.AppendPressedKeys, by ticks.
func AppendPressedKeys(keys []ebiten.Key) []ebiten.Key {
	return appendKeys(keys, held)
}

// AppendJustPressedKeys is inpututil.AppendJustPressedKeys, by ticks.
func AppendJustPressedKeys(keys []ebiten.Key) []ebiten.Key {
	return appendKeys(keys, began)
}

// AppendJustReleasedKeys is inpututil.AppendJustReleasedKeys, by ticks.
func AppendJustReleasedKeys(keys []ebiten.Key) []ebiten.Key {
	return appendKeys(keys, ended)
}

// PressedKeys is inpututil.PressedKeys, by ticks.
func PressedKeys() []ebiten.Key {
	return AppendPressedKeys(nil)
}

// AppendInputChars is ebiten.AppendInputChars, by ticks.
func AppendInputChars(runes []rune) []rune {
	for _, r := range tickinput.Current().Now {
		if r.Kind == tickinput.Char {
			runes = append(runes, rune(r.Value))
		}
	}
	return runes
}

// InputChars is ebiten.InputChars, by ticks.
func InputChars() []rune {
	return AppendInputChars(nil)
}
