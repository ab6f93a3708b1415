package taktebiten

import (
	"fmt"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/keycode"
)

const noKey ebiten.Key = -1

// moveKeys applies Options.Keys.
func moveKeys(moves map[ebiten.Key]ebiten.Key) (drive.Keys, error) {
	usual := [...]ebiten.Key{ebiten.KeyF3, ebiten.KeyF6, ebiten.KeyF7, ebiten.KeyF8, ebiten.KeyF9}
	keys := usual
	for from, to := range moves {
		i := slices.Index(usual[:], from)
		switch {
		case i < 0:
			return drive.Keys{}, fmt.Errorf("takt: Keys moves %v, which takt does not use; want one of %v", from, usual)
		case to != noKey && !keycode.IsPhysical(to):
			return drive.Keys{}, fmt.Errorf("takt: Keys moves %v to key %d, %q; want one key of the keyboard, such as KeyShiftLeft, or -1 for none", from, to, to)
		}
		keys[i] = to
	}
	for i, key := range keys {
		if key != noKey && slices.Contains(keys[:i], key) {
			return drive.Keys{}, fmt.Errorf("takt: Keys gives %v two uses; want a key for each", key)
		}
	}
	return drive.Keys{
		Overlay: keycode.Of(keys[0]), Pause: keycode.Of(keys[1]), Step: keycode.Of(keys[2]),
		Speed: keycode.Of(keys[3]), SaveRing: keycode.Of(keys[4]),
	}, nil
}
