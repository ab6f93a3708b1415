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

// Step is how far the picture moved from one shown frame to the next, and how long that really took.
type Step struct{ Drawn, Real float64 } // in seconds

// Steps plays the frames. It leaves out those shown in the first warmUp.
func Steps(frames []Frame, step Stepper, warmUp time.Duration) (steps []Step) {
	var last *Frame
	var lastDrawn float64
	for i := range frames {
		f := &frames[i]
		drawn := step(f.Stamp)
		if f.Dropped {
			continue
		}
		if last != nil && f.Stamp-frames[0].Stamp >= warmUp {
			steps = append(steps, Step{drawn - lastDrawn, (f.Shown - last.Shown).Seconds()})
		}
		last, lastDrawn = f, drawn
	}
	return steps
}

// Measure returns the size of the difference between the two times of each of the [Steps].
func Measure(frames []Frame, step Stepper, warmUp time.Duration) (e Error) {
	steps := Steps(frames, step, warmUp)
	for _, s := range steps {
		size := 1000 * math.Abs(s.Drawn-s.Real)
		e.Mean, e.Worst = e.Mean+size, max(e.Worst, size)
	}
	e.Mean /= float64(len(steps))
	return e
}
