// Package simdisplay is a display with vsync, on a simulated clock.
package simdisplay

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// Display refreshes at a steady rate. One finished frame can wait for the
// retrace, so a present blocks only while an earlier frame is still waiting.
type Display struct {
	clock   *clock.Sim
	rate    takt.Rate
	first   time.Duration
	shownAt time.Duration // when the last frame presented reaches the screen
}

// New returns a display whose first retrace is at first.
func New(c *clock.Sim, rate takt.Rate, first time.Duration) *Display {
	return &Display{clock: c, rate: rate, first: first}
}

// Present hands over a frame, and returns when it will be shown.
func (d *Display) Present() time.Duration {
	d.clock.Advance(d.shownAt - d.clock.Now())
	now := d.clock.Now()
	d.shownAt = d.first
	if now >= d.first {
		d.shownAt += d.rate.Duration(d.rate.Ticks(now-d.first) + 1)
	}
	return d.shownAt
}

// Refresh implements takt.Display with perfect knowledge.
func (d *Display) Refresh(now time.Duration) (takt.Refresh, bool) {
	at := d.first + d.rate.Duration(d.rate.Ticks(now-d.first))
	return takt.Refresh{At: at, Period: d.rate.Interval()}, now >= d.first
}
