// Package motion measures how smoothly a way of stepping moves the picture. It is for
// the project's tests and benchmarks.
package motion

import (
	"math"
	"time"
)

// Frame is when a frame was stamped, and when it reached the screen.
type Frame struct {
	Stamp, Shown time.Duration
	Dropped      bool // it was never shown
}

// Stepper returns the game time that is drawn for a stamp, in seconds: ticks plus alpha.
// The first call gives the origin.
type Stepper func(stamp time.Duration) float64

// Error is in milliseconds.
type Error struct{ Mean, Worst float64 }

// Measure compares each step of the picture with the time between the showing of its
// two frames. It leaves out those shown in the first warmUp.
func Measure(frames []Frame, step Stepper, warmUp time.Duration) (e Error) {
	var last *Frame
	var lastDrawn, count float64
	for i := range frames {
		f := &frames[i]
		drawn := step(f.Stamp)
		if f.Dropped {
			continue
		}
		if last != nil && f.Stamp-frames[0].Stamp >= warmUp {
			size := 1000 * math.Abs(drawn-lastDrawn-(f.Shown-last.Shown).Seconds())
			e.Mean, e.Worst, count = e.Mean+size, max(e.Worst, size), count+1
		}
		last, lastDrawn = f, drawn
	}
	e.Mean /= count
	return e
}
