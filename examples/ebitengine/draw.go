package main

import (
	"image/color"
	"math/cmplx"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"

	taktebiten "github.com/takt/takt/contrib/ebiten"
)

// An outline is corners, as x + iy.
var (
	ship = []complex128{16, -10 + 9i, -5, -10 - 9i}
	rock = []complex128{26, 14 + 20i, -8 + 24i, -25 + 9i, -19 - 17i, 2 - 26i, 12 - 14i}

	night, gold, grey = color.RGBA{24, 30, 52, 255}, color.RGBA{255, 203, 107, 255}, color.RGBA{160, 172, 200, 255}
)

func (g *game) Draw(screen *ebiten.Image) {
	screen.Fill(night)
	frame := taktebiten.Frame()
	for _, b := range g.Rocks {
		x, y := b.place.At(frame)
		drawOutline(screen, rock, x, y, b.angle.At(frame), grey)
	}
	x, y := g.Ship.place.Ahead(frame) // the player's own, so with no lag
	drawOutline(screen, ship, x, y, g.Ship.angle.At(frame), gold)
}

func drawOutline(screen *ebiten.Image, corners []complex128, x, y, angle float64, ink color.Color) {
	place := func(i int) complex64 { return complex64(complex(x, y) + corners[i%len(corners)]*cmplx.Rect(1, angle)) }
	for i := range corners {
		from, to := place(i), place(i+1)
		vector.StrokeLine(screen, real(from), imag(from), real(to), imag(to), 2, ink, false)
	}
}
