package main

import (
	"math"

	"github.com/takt/takt/examples/server/internal/arena"
)

// bot strafes from wall to wall, and holds the trigger on the nearest player that it sees.
type bot struct{ goingUp bool }

func (b *bot) decide(seen scene) arena.Input {
	own := seen.world[seen.seat].Position
	if own.Y <= 0 || own.Y >= arena.Height {
		b.goingUp = own.Y > 0
	}
	input := arena.Input{MoveY: 1, Drawn: seen.drawn}
	if b.goingUp {
		input.MoveY = -1
	}
	nearest := math.Inf(1)
	for seat, other := range seen.world {
		if distance := own.Distance(other.Position); seat != seen.seat && other.Alive() && distance < nearest {
			input.Fire, input.Aim, nearest = true, other.Position, distance
		}
	}
	return input
}
