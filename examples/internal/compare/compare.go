// Package compare runs a plain accumulator beside a takt loop, on the same stamps,
// and measures how evenly each moves the game.
package compare

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/internal/scene"
)

// Motion is how one of the two moves the game.
type Motion struct {
	// Ticks and Alpha are those of the latest frame.
	Ticks int
	Alpha float64
	// Steps is how far ticks + alpha moved in each frame, and Errors how far that was from the display's step.
	Steps, Errors scene.Graph
}

// Comparison is the motion of both. The zero value is ready to use.
type Comparison struct {
	Takt, Plain Motion

	accumulator accumulator
	refresh     time.Duration
}

// Add takes each frame of the loop, and the display's own stamp for it. That only judges the two.
func (c *Comparison) Add(frame takt.Frame, refresh time.Duration) {
	shown := time.Duration(float64(refresh-c.refresh) * frame.Scale)
	c.refresh = refresh
	ticks, alpha := c.accumulator.advance(frame)
	c.Plain.add(frame, ticks, alpha, shown)
	c.Takt.add(frame, frame.TickCount, frame.Alpha, shown)
}

func (m *Motion) add(frame takt.Frame, ticks int, alpha float64, shown time.Duration) {
	step := time.Duration((float64(ticks) + alpha - m.Alpha) * float64(frame.TickRate.Interval()))
	m.Ticks, m.Alpha = ticks, alpha
	if frame.Index == 1 || frame.Reset || frame.Paused || frame.Forced {
		return // these frames are not meant to keep to the display
	}
	m.Steps.Add(step)
	m.Errors.Add((step - shown).Abs())
}
