// Command ebitengine is a game under the adapter's one line, or under -plain in the engine's own loop.
package main

import (
	"flag"
	"fmt"
	"image/color"
	"log"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/internal/testkit/lagrig/programs/load"
)

type game struct {
	brightness uint8
	cursorX    int
}

func (g *game) Update() error {
	x, _ := ebiten.CursorPosition()
	if inpututil.IsKeyJustPressed(ebiten.KeySpace) || x != g.cursorX {
		g.brightness, g.cursorX = ^g.brightness, x
	}
	if load.Over() {
		return ebiten.Termination
	}
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	load.Work()
	screen.Fill(color.Gray{g.brightness})
}

func (*game) Layout(width, height int) (int, int) { return width, height }

func main() {
	tps := flag.Int("tps", 60, "ticks a second")
	flag.Parse()
	ebiten.SetTPS(*tps)
	ebiten.SetWindowSize(64, 64)
	ebiten.SetWindowDecorated(false)
	run := taktebiten.RunGame
	if *load.Plain {
		run = ebiten.RunGame
	}
	if err := run(new(game)); err != nil {
		log.Fatal(err)
	}
	if loop := taktebiten.Loop(); loop != nil {
		fmt.Println("the swap queue is", loop.SwapQueue())
	}
}
