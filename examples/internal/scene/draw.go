package scene

import (
	"image/color"
	"math"
	"time"

	"github.com/takt/takt"
)

// Width and Height are the size of the picture, in pixels from its top left.
const (
	Width  = 720
	Height = 400
)

// Canvas is all that the scene needs of a renderer.
type Canvas interface {
	Rect(x, y, width, height float64, fill color.NRGBA)
	Disc(x, y, radius float64, fill color.NRGBA)
	// Text writes one line of ASCII, about 13 pixels high, with its top left at x, y.
	Text(x, y float64, text string, fill color.NRGBA)
}

var (
	night = color.NRGBA{13, 17, 30, 255}
	white = color.NRGBA{226, 232, 244, 255}
	grey  = color.NRGBA{133, 144, 170, 255}
	gold  = color.NRGBA{255, 203, 107, 255}
	green = color.NRGBA{94, 214, 178, 255}
	coral = color.NRGBA{255, 122, 112, 255}

	planetLooks = [...]struct {
		radius float64
		fill   color.NRGBA
	}{
		{5, coral}, {7, green}, {9, color.NRGBA{110, 168, 255, 255}},
		{6, color.NRGBA{255, 150, 205, 255}}, {11, color.NRGBA{182, 148, 255, 255}}, {8, color.NRGBA{120, 220, 240, 255}},
	}
)

// Draw draws the frame, alpha of the way through the latest tick. Call it after the frame's ticks.
func (s *Scene) Draw(c Canvas, frame takt.Frame, alpha float64) {
	// An engine may draw one frame twice. After a Reset, Delta holds the time spent hidden.
	if frame.Index != s.frame.Index && !frame.Reset {
		s.frameTimes.Add(frame.Delta)
		s.played += frame.Delta
	}
	s.frame = frame

	c.Rect(0, 0, Width, Height, night)
	drawSky(c, frame.UITime)
	if s.jerky {
		alpha = 1
	}
	for i := range s.planets {
		s.planets[i].draw(c, alpha, planetLooks[i].radius, planetLooks[i].fill)
	}
}

// drawSky runs on the UI clock, so the stars twinkle on through a pause.
func drawSky(c Canvas, now time.Duration) {
	for i := range 60 {
		n := float64(i)
		x, y := math.Mod(n*n*37.7, Width), math.Mod(n*247.2, Height-90)
		c.Disc(x, y+10, 1, faded(white, 0.25+0.2*math.Sin(2*now.Seconds()+n)))
	}
	x, y := project(0)
	for radius := 44.0; radius > 18; radius -= 2 {
		c.Disc(x, y, radius, faded(gold, 0.5/(radius-15)))
	}
	c.Disc(x, y, 18, gold)
}

// draw leaves a dot at each past tick, and puts the planet alpha of the way from
// where it was before the latest tick to where it is after it.
func (p *planet) draw(c Canvas, alpha, radius float64, fill color.NRGBA) {
	for age := 1; age < trailLength; age++ {
		x, y := project(p.trail[age])
		fade := 1 - (float64(age)+alpha)/trailLength
		c.Disc(x, y, 0.8+fade*radius/4, faded(fill, 0.8*fade))
	}
	before, after := p.trail[1], p.trail[0]
	x, y := project(before + (after-before)*complex(alpha, 0))
	c.Disc(x, y, radius+4, faded(fill, 0.18))
	c.Disc(x, y, radius, fill)
}

// project tilts the plane of the orbits.
func project(at complex128) (x, y float64) {
	at = complex(real(at), 0.5*imag(at)) * complex(0.97, -0.24)
	return Width/2 + 50 + real(at), Height/2 - 20 + imag(at)
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}
