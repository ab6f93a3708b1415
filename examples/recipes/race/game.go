// Race is the rollback game that docs/recipes/peers.md builds. Start one process for each player:
//
//	go run . -player 0 127.0.0.1:7000 127.0.0.1:7001
//	go run . -player 1 127.0.0.1:7000 127.0.0.1:7001
package main

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/takt/takt"
)

const maxPlayers, finishLine = 4, 2000

// Input is what one player does in one tick. It is sent as JSON, so its fields are exported.
type Input struct{ Speed uint8 }

// Race is the whole state of the game.
type Race struct {
	Distance [maxPlayers]int
	Gone     [maxPlayers]bool
}

// Step runs one tick. It gets one input for each player.
func (r *Race) Step(_ takt.Tick, inputs []Input) {
	for player, input := range inputs {
		r.Distance[player] += int(input.Speed)
	}
}

// Left notes that a player has gone. That player's input is zero from this tick on.
func (r *Race) Left(_ takt.Tick, player int) { r.Gone[player] = true }

// Over reports whether the game has ended.
func (r *Race) Over() bool { return slices.Max(r.Distance[:]) >= finishLine }

// Checksum lets the peers check that they all have the same state.
func (r *Race) Checksum(takt.Tick) uint64 {
	return uint64(crc32.ChecksumIEEE(fmt.Append(nil, *r)))
}
