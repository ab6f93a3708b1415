// Package arena holds the rules that the server and its clients must agree on.
package arena

import (
	"math"

	"github.com/takt/takt/history"
)

// The game's fixed figures. Lengths are in metres.
const (
	TickHz     = 60
	Seats      = 4
	Width      = 40.0
	Height     = 16.0
	FullHealth = 10

	radius = 0.5
	stride = 12.0 / TickHz // how far a player moves in a tick
)

// Point is a place in the arena.
type Point struct{ X, Y float64 }

// Inside reports whether p is within the walls. It is false for NaN.
func (p Point) Inside() bool { return p.X >= 0 && p.X <= Width && p.Y >= 0 && p.Y <= Height }

// Distance returns how far p is from q.
func (p Point) Distance(q Point) float64 { return math.Hypot(q.X-p.X, q.Y-p.Y) }

// Input is what a player does in one tick.
type Input struct {
	MoveX, MoveY int8 // only the direction counts
	Fire         bool
	Aim          Point   // a shot goes from the shooter through this point
	Drawn        float64 // the tick that was on the player's screen
}

// Guess is what runs when the next input has not come. The player walks on, but the aim is out of date.
func (in Input) Guess() Input {
	in.Fire = false
	return in
}

// Player is the state of one seat. An empty seat has no health.
type Player struct {
	history.Teleports // a respawn is neither drawn nor shot on its way

	Position    Point
	Health      uint8
	Shots, Hits uint32
}

// Alive reports whether p can move, fire and be hit.
func (p Player) Alive() bool { return p.Health > 0 }

// Move runs one tick of p's movement.
func (p *Player) Move(input Input) {
	x, y := float64(input.MoveX), float64(input.MoveY)
	if length := math.Hypot(x, y); length > 0 && p.Alive() {
		p.Position.X = min(max(p.Position.X+stride*x/length, 0), Width)
		p.Position.Y = min(max(p.Position.Y+stride*y/length, 0), Height)
	}
}

// Lerp returns p a fraction of the way to a later state.
func (p Player) Lerp(to Player, fraction float64) Player {
	p.Position.X += (to.Position.X - p.Position.X) * fraction
	p.Position.Y += (to.Position.Y - p.Position.Y) * fraction
	return p
}

// World is the state of a match after one tick.
type World [Seats]Player

// Blend returns the world a fraction of the way to a later state, for the client's picture and the server's rewind.
func (w World) Blend(to World, fraction float64) (between World) {
	for seat, p := range history.BlendSlice(w[:], to[:], fraction) {
		if p.Alive() && !to[seat].Alive() {
			p = w[seat] // a seat that has been left has no position to move to
		}
		between[seat] = p
	}
	return between
}

// FirstHit returns the nearest player on the line from origin through aim.
func (w World) FirstHit(shooter int, origin, aim Point) (victim int, hit bool) {
	sin, cos := math.Sincos(math.Atan2(aim.Y-origin.Y, aim.X-origin.X))
	nearest := math.Inf(1)
	for seat, p := range w {
		x, y := p.Position.X-origin.X, p.Position.Y-origin.Y
		along, aside := x*cos+y*sin, y*cos-x*sin
		if seat != shooter && p.Alive() && math.Abs(aside) <= radius && along >= 0 && along < nearest {
			victim, hit, nearest = seat, true, along
		}
	}
	return victim, hit
}
