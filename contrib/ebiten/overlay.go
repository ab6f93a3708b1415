package taktebiten

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
)

// overlay is drawn on the final screen, so that it is sharp at any size of game and never in the game's own pixels.
type overlay struct {
	panel  *ebiten.Image
	pixels *image.RGBA
}

// The engine's debug font is 6 by 16 pixels.
const (
	inset, lineHeight, barWidth = 6, 16, 2
	graphTop, graphHeight       = inset + lineHeight + 2, 42
	panelWidth, panelHeight     = 2*inset + 6*drive.ReadoutColumns, graphTop + graphHeight + 2 + lineHeight + inset/2
)

var (
	background = image.NewUniform(color.RGBA{10, 13, 23, 225})
	onTime     = image.NewUniform(color.RGBA{94, 214, 178, 255})
	late       = image.NewUniform(color.RGBA{255, 122, 112, 255})
)

func (o *overlay) draw(screen ebiten.FinalScreen, r *drive.Readout) {
	if o.panel == nil {
		o.panel, o.pixels = ebiten.NewImage(panelWidth, panelHeight), image.NewRGBA(image.Rect(0, 0, panelWidth, panelHeight))
	}
	draw.Draw(o.pixels, o.pixels.Rect, background, image.Point{}, draw.Src)
	for i, took := range r.Times {
		// The graph is three frames high.
		height, fill := int(min(graphHeight*took/max(3*r.Interval, 1), graphHeight)), onTime
		if r.IsLate(took) {
			fill = late
		}
		left, bottom := inset+i*barWidth, graphTop+graphHeight
		draw.Draw(o.pixels, image.Rect(left, bottom-height, left+barWidth, bottom), fill, image.Point{}, draw.Src)
	}
	o.panel.WritePixels(o.pixels.Pix)
	ebitenutil.DebugPrintAt(o.panel, r.Figures, inset, inset/2)
	ebitenutil.DebugPrintAt(o.panel, r.Hitch, inset, graphTop+graphHeight+2)

	var options ebiten.DrawImageOptions
	scale := float64(max(screen.Bounds().Dy()/540, 1))
	options.GeoM.Scale(scale, scale)
	options.GeoM.Translate(0, float64(screen.Bounds().Dy())-scale*panelHeight)
	screen.DrawImage(o.panel, &options)
}
