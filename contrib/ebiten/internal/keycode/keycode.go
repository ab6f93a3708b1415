// Package keycode gives keys the numbers that recordings hold. The engine's own numbers
// move when it gains a key, so these come from the names.
package keycode

import (
	"hash/crc32"

	"github.com/hajimehoshi/ebiten/v2"
)

var codes = func() (codes [ebiten.KeyMax + 1]int64) {
	for key := range ebiten.KeyMax + 1 {
		codes[key] = int64(crc32.ChecksumIEEE([]byte(key.String())))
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
