package main

import (
	"image/color"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"
)

// canvas draws on Ebitengine's screen. Nothing here concerns takt.
type canvas struct{ screen *ebiten.Image }

func (c canvas) Rect(x, y, width, height float64, fill color.NRGBA) {
	vector.DrawFilledRect(c.screen, float32(x), float32(y), float32(width), float32(height), fill, false)
}

func (c canvas) Disc(x, y, radius float64, fill color.NRGBA) {
	vector.DrawFilledCircle(c.screen, float32(x), float32(y), float32(radius), fill, true)
}

// Text uses the engine's built-in font, which is always white.
func (c canvas) Text(x, y float64, text string, _ color.NRGBA) {
	ebitenutil.DebugPrintAt(c.screen, text, int(x), int(y))
}
