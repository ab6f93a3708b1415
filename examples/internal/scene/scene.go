// Package scene is the small game that the GLFW, Ebitengine and browser examples
// all show: planets around a sun, and a graph of frame times. It knows nothing of
// windows, nor of who owns the loop.
package scene

import (
	"encoding/binary"
	"fmt"
	"math/cmplx"
	"slices"
	"time"

	"github.com/takt/takt"
)

// TickHz is low on purpose, so that switching interpolation off shows what it does.
const TickHz = 20

const (
	gravity     = 2.2e6 // the sun's pull at one pixel, in pixels a second squared
	trailLength = 30
	flashTicks  = 10
)

// planet is a body in orbit. A vector is a complex number, x + iy, from the sun.
type planet struct {
	trail    [trailLength]complex128 // where it was after each tick, latest first
	velocity complex128
}

// flash marks a click. Its age is in ticks.
type flash struct {
	x, y float64
	age  int
}

// Scene is the state of the game.
type Scene struct {
	planets    [len(planetLooks)]planet
	flashes    []flash
	frameTimes Graph
	played     time.Duration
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
	for i := range s.flashes {
		s.flashes[i].age++
	}
	s.flashes = slices.DeleteFunc(s.flashes, func(f flash) bool { return f.age >= flashTicks })
}

// Flash starts a flash at a point of the picture. It changes the game, so call it in a tick.
func (s *Scene) Flash(x, y float64) { s.flashes = append(s.flashes, flash{x: x, y: y}) }

// AppendClick adds a click to a tick's input. Input is bytes, so that a recording can hold it.
func AppendClick(input []byte, x, y int) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(input, uint16(x)), uint16(y))
}

// Play is Update with a tick's input. The game and its replay both go through it.
func (s *Scene) Play(tick takt.Tick, input []byte) {
	s.Update(tick)
	for ; len(input) >= 4; input = input[4:] {
		s.Flash(float64(int16(binary.BigEndian.Uint16(input))), float64(int16(binary.BigEndian.Uint16(input[2:]))))
	}
}

// Checksum digests the game. It takes whole pixels, since processors round differently.
func (s *Scene) Checksum() uint64 {
	var sum uint64
	add := func(x, y float64) { sum = (sum*1021+uint64(int64(x)))*1021 + uint64(int64(y)) }
	for _, p := range s.planets {
		add(real(p.trail[0]), imag(p.trail[0]))
	}
	for _, f := range s.flashes {
		add(f.x, f.y)
	}
	return sum
}

// Played returns the real time so far, without what Reset forgave.
func (s *Scene) Played() time.Duration { return s.played }

// Summary says how much has been played.
func (s *Scene) Summary() string {
	return fmt.Sprintf("%d frames and %d ticks in %.1f s", s.frame.Index, s.frame.LastTick, s.played.Seconds())
}
