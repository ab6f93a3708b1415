// Command before is an Ebitengine game with no takt in it: a ball crosses the window.
// docs/recipes/engines.md shows the change from this to ../after.
package main

import (
	"image/color"
	"log"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"
)

const width, height = 320, 240

func step(x float64) float64 { return x + 2 }

func drawBall(screen *ebiten.Image, x float64) {
	vector.DrawFilledCircle(screen, float32(x), height/2, 8, color.White, true)
}

func (*game) Layout(int, int) (int, int) { return width, height }

type game struct {
	x float64
}

func (g *game) Update() error {
	if g.x >= width {
		return ebiten.Termination
	}
	g.x = step(g.x)
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	drawBall(screen, g.x)
}

func main() {
	if err := ebiten.RunGame(&game{}); err != nil {
		log.Fatal(err)
	}
}
