// Package simdisplay is a display with vsync and a swap chain on a simulated clock, and a measure of the time from
// a press to its screen. The takt command and the tests both use it.
package simdisplay

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/ring"
)

// Display refreshes at a steady rate. It shows frames in order, one a refresh at most.
type Display struct {
	// Depth is how many frames can be unshown. A swap returns once fewer are. With the
	// default of 2, it waits only while an earlier frame is waiting too.
	Depth int
	// Sync says how frames meet the refreshes.
	Sync Sync
	// Composited is how many refreshes a compositor adds, after a frame has left the queue.
	Composited int64

	clock   *clock.Sim
	rate    takt.Rate
	first   time.Duration
	unshown ring.Ring[time.Duration] // when each will be shown
	shownAt time.Duration            // the last frame
	gpuFree time.Duration
}

// Sync is a way for frames to meet the refreshes.
type Sync uint8

const (
	// Vsync shows each frame at a refresh of its own.
	Vsync Sync = iota
	// NoVsync shows a frame as soon as the GPU has finished it. A hidden window is much the same to the game.
	NoVsync
	// VariableRefresh does so too, but no sooner than a refresh after the frame before.
	VariableRefresh
)

// New returns a display whose first refresh is at first.
func New(c *clock.Sim, rate takt.Rate, first time.Duration) *Display {
	return &Display{Depth: 2, clock: c, rate: rate, first: first, shownAt: first - 1, gpuFree: c.Now()}
}

// MoveTo changes the rate, from a refresh at first.
func (d *Display) MoveTo(rate takt.Rate, first time.Duration) { d.rate, d.first = rate, first }

// Present is Swap for a frame that takes no time on the GPU.
func (d *Display) Present() time.Duration { return d.Swap(0, nil) }

// Swap hands over a frame that the GPU has yet to work on, and returns when it will be shown.
// If queued is not nil, it is told that before the swap waits.
func (d *Display) Swap(gpu time.Duration, queued func(shownAt time.Duration)) time.Duration {
	d.gpuFree = max(d.gpuFree, d.clock.Now()) + gpu
	switch d.Sync {
	case Vsync:
		d.shownAt = d.RefreshAfter(max(d.gpuFree, d.shownAt))
	case NoVsync:
		d.shownAt = max(d.gpuFree, d.shownAt)
	case VariableRefresh:
		d.shownAt = max(d.gpuFree, d.shownAt+d.rate.Interval())
	}
	onScreen := d.shownAt + d.rate.Duration(d.Composited)
	if queued != nil {
		queued(onScreen)
	}
	d.unshown.Push(d.shownAt)
	for d.unshown.Len() >= d.Depth {
		d.clock.Advance(d.unshown.Pop() - d.clock.Now())
	}
	return onScreen
}

// RefreshAfter returns the first refresh that is later than a time.
func (d *Display) RefreshAfter(at time.Duration) time.Duration {
	if at < d.first {
		return d.first
	}
	return d.first + d.rate.Duration(d.rate.Ticks(at-d.first)+1)
}

// Refresh implements takt.Display with perfect knowledge.
func (d *Display) Refresh(now time.Duration) (takt.Refresh, bool) {
	at := d.first + d.rate.Duration(d.rate.Ticks(now-d.first))
	return takt.Refresh{At: at, Period: d.rate.Interval()}, now >= d.first
}
