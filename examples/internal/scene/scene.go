// Package scene is the small game that the GLFW, Ebitengine and browser examples
// all show: planets around a sun, and a graph of frame times. It knows nothing of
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
	graphLength = 120

	slowScale = 0.2
	slowRamp  = 400 * time.Millisecond
	hitch     = 100 * time.Millisecond
)

// planet is a body in orbit. A vector is a complex number, x + iy, from the sun.
type planet struct {
	trail    [trailLength]complex128 // where it was after each tick, latest first
	velocity complex128
}

// Scene is the state of the game.
type Scene struct {
	planets    [len(planetLooks)]planet
	frameTimes [graphLength]time.Duration // latest first
	frame      takt.Frame

	slow, jerky bool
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

// Controls is what a [takt.Loop] and a [takt.Stepper] have in common that the keys need.
type Controls interface {
	Pause()
	Resume()
	Step(n int) error
	RampScale(name string, to float64, over time.Duration) error
}

const help = "space pause   n next tick   s slow motion   i interpolation   h hitch"

// Press acts on a typed character.
func (s *Scene) Press(key rune, game Controls) error {
	switch key {
	case ' ':
		if s.frame.Paused {
			game.Resume()
		} else {
			game.Pause()
		}
	case 'n', 'N':
		return game.Step(1)
	case 's', 'S':
		if s.slow = !s.slow; s.slow {
			return game.RampScale("slow motion", slowScale, slowRamp)
		}
		return game.RampScale("slow motion", 1, slowRamp)
	case 'i', 'I':
		s.jerky = !s.jerky
	case 'h', 'H':
		// Busy, because a browser's event handler may not sleep.
		for began := time.Now(); time.Since(began) < hitch; {
			continue
		}
	}
	return nil
}

// Summary says how much has been played.
func (s *Scene) Summary() string {
	return fmt.Sprintf("%d frames and %d ticks in %.1f s", s.frame.Index, s.frame.LastTick, s.frame.UITime.Seconds())
}
