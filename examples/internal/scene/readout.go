package scene

import (
	"fmt"
	"math"
)

// Inset is the margin around text, and LineHeight the distance between its lines.
const (
	Inset      = 18
	LineHeight = 18
)

// DrawReadout draws the state of the loop, the frame times and the keys. Call it after Draw.
func (s *Scene) DrawReadout(c Canvas) {
	f := s.frame
	c.Text(Inset, Inset, fmt.Sprintf("tick  %d at %v", f.LastTick, f.TickRate), white)
	c.Text(Inset, Inset+LineHeight, fmt.Sprintf("alpha %.2f", math.Floor(100*f.Alpha)/100), white)
	c.Text(Inset, Inset+2*LineHeight, fmt.Sprintf("speed %.2f", f.Scale), white)
	if f.Paused {
		c.Text(Inset, Inset+3*LineHeight, "paused", gold)
	}
	if s.jerky {
		c.Text(Inset, Inset+4*LineHeight, "no interpolation", coral)
	}

	times := &s.frameTimes
	times.Draw(c, Inset, Height-40-GraphHeight)
	c.Text(Inset+GraphWidth+12, Height-54, fmt.Sprintf("frame %.1f ms, worst %.1f", times.Mean(), times.Worst()), white)
	c.Text(Inset, Height-28, help, grey)
}
