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
// From the top it has the figures, the swap queue, the graph and a recent hitch, on one panel as wide as the longest line can be.
type overlay struct {
	style  overlayStyle
	panel  *ebiten.Image
	pixels *image.RGBA
}

// overlayStyle is the sizes that depend on the window's, in pixels.
type overlayStyle struct{ inset, lineHeight, graphHeight int }

const (
	// The engine's debug font has cells of this size, with blank rows above and below the letters.
	glyphWidth, glyphHeight = 6, 16
	// textWidth is also the graph's.
	textWidth = glyphWidth * drive.ReadoutColumns
	barWidth  = textWidth / len(drive.Readout{}.Frames)
	// A screen whose shorter side is under roomySide gets the compact style. The overlay grows by its own size for each scaleSide.
	roomySide, scaleSide = 400, 540
)

var (
	roomyStyle   = overlayStyle{inset: 6, lineHeight: 16, graphHeight: 42}
	compactStyle = overlayStyle{inset: 2, lineHeight: 12, graphHeight: 12}

	background     = image.NewUniform(color.RGBA{10, 13, 23, 225})
	slowBackground = image.NewUniform(color.RGBA{140, 30, 26, 235})
	onTime         = image.NewUniform(color.RGBA{94, 214, 178, 255})
	late           = image.NewUniform(color.RGBA{255, 122, 112, 255})
)

func (o *overlay) draw(screen ebiten.FinalScreen, r *drive.Readout) {
	size := screen.Bounds().Size()
	side, style := min(size.X, size.Y), roomyStyle
	if side < roomySide {
		style = compactStyle
	}
	if width := min(2*style.inset+textWidth, size.X); style != o.style || width != o.pixels.Rect.Dx() {
		o.restyle(style, width)
	}
	o.paint(r)

	var options ebiten.DrawImageOptions
	scale := max(side/scaleSide, 1)
	options.GeoM.Scale(float64(scale), float64(scale))
	options.GeoM.Translate(0, float64(size.Y-scale*o.pixels.Rect.Dy()))
	screen.DrawImage(o.panel, &options)
}

func (o *overlay) restyle(style overlayStyle, width int) {
	if o.panel != nil {
		o.panel.Deallocate()
	}
	height := 3*style.lineHeight + style.graphHeight
	o.style, o.panel, o.pixels = style, ebiten.NewImage(width, height), image.NewRGBA(image.Rect(0, 0, width, height))
}

func (o *overlay) paint(r *drive.Readout) {
	s := o.style
	graphBottom := 2*s.lineHeight + s.graphHeight
	o.fill(o.pixels.Rect, background)
	if r.Slow {
		o.fill(image.Rect(0, 0, o.pixels.Rect.Dx(), s.lineHeight), slowBackground)
	}
	o.paintGraph(r, graphBottom)
	o.panel.WritePixels(o.pixels.Pix)
	o.print(r.Figures, 0)
	o.print(r.Queue, s.lineHeight)
	o.print(r.Hitch, graphBottom)
}

func (o *overlay) print(line string, top int) {
	ebitenutil.DebugPrintAt(o.panel, line, o.style.inset, top-(glyphHeight-o.style.lineHeight)/2)
}

// paintGraph ends at the panel's right edge, so that a narrow window loses the oldest frames.
func (o *overlay) paintGraph(r *drive.Readout, bottom int) {
	const framesHigh = 3
	s := o.style
	for i, frame := range r.Frames {
		share := min(float64(frame.Time)/float64(max(framesHigh*r.Target, 1)), 1)
		height, ink := int(share*float64(s.graphHeight)+0.5), onTime
		if frame.Late {
			ink = late
		}
		left := o.pixels.Rect.Dx() - s.inset - (len(r.Frames)-i)*barWidth
		o.fill(image.Rect(left, bottom-height, left+barWidth, bottom), ink)
	}
}

func (o *overlay) fill(area image.Rectangle, ink *image.Uniform) {
	draw.Draw(o.pixels, area, ink, image.Point{}, draw.Src)
}
