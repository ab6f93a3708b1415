package main

import (
	"math"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

// historyTicks covers the ticks that may be rolled back, and those by which the peers' final ticks may differ.
const historyTicks = 4 * maxPredict

// A timeline runs the game on the moves that have come, guesses the rest, and rolls back after a wrong guess.
type timeline struct {
	inputs    [players]*netsync.Inputs[move]
	game      game
	history   [historyTicks]playedTick
	latest    int64 // the last tick run
	final     int64 // the last tick that can no longer change
	rollbacks int
}

type playedTick struct {
	tick  takt.Tick
	moves [players]move
	after game
}

// confirmed returns the tick up to which every player's moves have come.
func (t *timeline) confirmed() int64 {
	least := int64(math.MaxInt64)
	for _, queue := range t.inputs {
		least = min(least, queue.Confirmed())
	}
	return least
}

func (t *timeline) step(tick takt.Tick) {
	played := t.at(tick.Index)
	played.tick, played.moves = tick, t.takeMoves(tick.Index)
	t.game.step(tick, played.moves)
	played.after.copyFrom(&t.game)
	t.latest = tick.Index
}

// correct runs the game again from the first tick whose moves were guessed wrong.
func (t *timeline) correct() {
	index, latest := t.final+1, t.latest
	for index <= latest && t.takeMoves(index) == t.at(index).moves {
		index++
	}
	if index <= latest {
		t.rollbacks++
		t.game.copyFrom(&t.at(index - 1).after)
		for ; index <= latest; index++ {
			t.step(t.at(index).tick)
		}
	}
	t.final = min(t.confirmed(), latest)
}

func (t *timeline) takeMoves(index int64) (moves [players]move) {
	for id, queue := range t.inputs {
		moves[id], _ = queue.Take(index) // a missing move repeats the last, which is the guess
	}
	return moves
}

func (t *timeline) checksumAfter(index int64) uint32 { return t.at(index).after.checksum() }

func (t *timeline) at(index int64) *playedTick { return &t.history[index%historyTicks] }
