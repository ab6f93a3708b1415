// Package keycode translates between the engine's keys and the codes that recordings hold.
package keycode

import (
	"slices"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

var codes = func() (codes [ebiten.KeyMax + 1]int64) {
	for key := range ebiten.KeyMax + 1 {
		codes[key] = tickinput.KeyCode(key.String())
	}
	return codes
}()

// Of returns a key's code, or -1 if there is no such key.
func Of(key ebiten.Key) int64 {
	if key < 0 || key > ebiten.KeyMax {
		return -1
	}
	return codes[key]
}

// Key returns the key that has a code, or -1 if there is none.
func Key(code int64) ebiten.Key { return ebiten.Key(slices.Index(codes[:], code)) }

// IsPhysical reports false for a key such as KeyShift, which the engine works out from a left and a right one.
func IsPhysical(key ebiten.Key) bool {
	return Of(key) >= 0 && key != ebiten.KeyAlt && key != ebiten.KeyControl && key != ebiten.KeyShift && key != ebiten.KeyMeta
}
