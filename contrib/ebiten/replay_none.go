//go:build js || android || ios || nintendosdk || playstation5

package taktebiten

import (
	"errors"

	"github.com/hajimehoshi/ebiten/v2"
)

func hostIfAsked() {}

func replay(ebiten.Game, *Options) error {
	return errors.New("takt: Replay is set, but a replay needs a second process; want a desktop")
}
