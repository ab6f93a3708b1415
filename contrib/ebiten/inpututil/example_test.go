package inpututil_test

import (
	"log"

	"github.com/hajimehoshi/ebiten/v2"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/contrib/ebiten/inpututil"
)

type game struct{ jumps, x int }

func (g *game) Update() error {
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) {
		g.jumps++
	}
	g.x, _ = inpututil.CursorPosition() // was ebiten.CursorPosition
	return nil
}

func (*game) Draw(*ebiten.Image)         {}
func (*game) Layout(int, int) (int, int) { return 320, 240 }

// The recording holds what the player did in each tick, so it can be given to Options.Replay.
func Example() {
	if err := taktebiten.RunGameWithOptions(new(game), &taktebiten.Options{Record: "game.takt"}); err != nil {
		log.Fatal(err)
	}
}
