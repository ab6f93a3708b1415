package taktebiten_test

import (
	"log"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/interp"
)

type slider struct {
	sprite *ebiten.Image
	x      float64
	shown  interp.Float
}

func (s *slider) Update() error {
	s.x += 100 / float64(ebiten.TPS())
	s.shown.Set(taktebiten.Tick(), s.x)
	return nil
}

func (s *slider) Draw(screen *ebiten.Image) {
	var options ebiten.DrawImageOptions
	options.GeoM.Translate(s.shown.At(taktebiten.Frame()), 0)
	screen.DrawImage(s.sprite, &options)
}

func (*slider) Layout(int, int) (int, int) { return 320, 240 }

func Example() {
	if err := taktebiten.RunGame(&slider{sprite: ebiten.NewImage(16, 16)}); err != nil {
		log.Fatal(err)
	}
}

// F6 pauses, and the overlay names the function behind each hitch. To watch the game again, give Replay in place of Record.
func ExampleRunGameWithOptions() {
	game := &slider{sprite: ebiten.NewImage(16, 16)}
	err := taktebiten.RunGameWithOptions(game, &taktebiten.Options{
		Controls: true, Overlay: true, Record: "game.takt",
		Checksum: func() uint64 { return math.Float64bits(game.x) },
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleWrap() {
	game, err := taktebiten.Wrap(&slider{sprite: ebiten.NewImage(16, 16)}, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := ebiten.RunGame(game); err != nil { // on a phone: mobile.SetGame(game)
		log.Fatal(err)
	}
}
