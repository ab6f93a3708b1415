// Package scene is the small game that the GLFW and browser examples
// both show: planets around a sun, and a graph of frame times. It knows nothing of
// windows, nor of who owns the loop.
package scene

import (
	"fmt"
	"math/cmplx"
	"time"

	"github.com/takt/takt"
)

// TickHz is low on purpose, so that switching interpolation off shows what it does.
const TickHz = 20

const (
	gravity     = 2.2e6 // the sun's pull at one pixel, in pixels a second squared
	trailLength = 30
)

// planet is a body in orbit. A vector is a complex number, x + iy, from the sun.
type planet struct {
	trail    [trailLength]complex128 // where it was after each tick, latest first
	velocity complex128
}

// Scene is the state of the game.
type Scene struct {
	planets    [len(planetLooks)]planet
	frameTimes Graph
	played     time.Duration
	frame      takt.Frame

	// What the keys have set. A frame shows a pause only after it has begun, and two presses can come before that.
	paused, slow, jerky bool
}

// New returns a scene whose planets already have trails.
func New() *Scene {
	s := &Scene{}
	for i := range s.planets {
		radius, heading := complex(82+36*float64(i), 0), cmplx.Rect(1, 2.4*float64(i))
		s.planets[i].trail[0] = radius * heading
		s.planets[i].velocity = 1i * heading * cmplx.Sqrt(gravity/radius)
	}
	for range trailLength {
		s.Update(takt.Tick{Delta: time.Second / TickHz})
	}
	return s
}

// Update steps the game by one tick. Nothing else moves a planet, so the orbits
// are the same at any frame rate and any time scale.
func (s *Scene) Update(tick takt.Tick) {
	dt := complex(tick.Delta.Seconds(), 0)
	for i := range s.planets {
		p := &s.planets[i]
		at := p.trail[0]
		distance := cmplx.Abs(at)
		p.velocity -= at * complex(gravity/(distance*distance*distance), 0) * dt
		copy(p.trail[1:], p.trail[:])
		p.trail[0] = at + p.velocity*dt
	}
}

// Played returns the real time so far, without what Reset forgave.
func (s *Scene) Played() time.Duration { return s.played }

// Summary says how much has been played.
func (s *Scene) Summary() string {
	return fmt.Sprintf("%d frames and %d ticks in %.1f s", s.frame.Index, s.frame.LastTick, s.played.Seconds())
}
