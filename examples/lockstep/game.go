package main

import (
	"fmt"
	"hash/crc32"

	"github.com/takt/takt"
	"github.com/takt/takt/timer"
)

const (
	trackLength = 32
	fuseTicks   = 20
	blastRadius = 3
)

// A move is a step along the track: -1, 0 or 1.
type move int

// In the game, players walk round a track, and drop a bomb whenever they stop.
// It uses only integers, so that every machine computes the same state.
type game struct {
	state
	bombs timer.Set[int] // the payload is the bomb's place
}

// state is the part of a game that assignment can copy.
type state struct {
	ticksRun  int64
	places    [players]int
	hits      [players]int
	lastMoves [players]move
}

func (g *game) step(tick takt.Tick, moves []move) {
	for bomb := range g.bombs.Advance(tick) {
		for id, place := range g.places {
			if max(place-bomb.Payload, bomb.Payload-place) <= blastRadius {
				g.hits[id]++
			}
		}
	}
	for id, m := range moves {
		g.places[id] = (g.places[id] + int(m) + trackLength) % trackLength
		if m == 0 && g.lastMoves[id] != 0 {
			g.bombs.After(timer.Ticks(fuseTicks), g.places[id])
		}
	}
	g.lastMoves = [players]move(moves)
	g.ticksRun++
}

func (g *game) copyFrom(other *game) {
	g.state = other.state
	g.bombs.CopyFrom(&other.bombs)
}

// checksum leaves out the bombs: a wrong one shows in the hits when it goes off.
func (g *game) checksum() uint64 {
	return uint64(crc32.ChecksumIEEE(fmt.Append(nil, g.state)))
}
