package main

import (
	"context"
	"log"
	"math/rand/v2"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

// travelTicks is enough for a move to arrive even if several packets in a row
// are lost. Input delay makes up the part of it that prediction does not.
const travelTicks = 8

// A peer is one player's loop and copy of the game.
type peer struct {
	id        int
	loop      *takt.Loop
	rollback  *netsync.Rollback[game, move]
	move      move
	checksums []uint64 // of the ticks that are final
	rollbacks int
}

func newPeer(id, predict int, send func(to int, packet netsync.Packet[move])) (*peer, error) {
	loop, err := takt.New(takt.Config{})
	if err != nil {
		return nil, err
	}
	p := &peer{id: id, loop: loop}
	p.rollback, err = netsync.NewRollback(loop, netsync.RollbackConfig[game, move]{
		Players: players, Player: id, Predict: predict, Delay: max(travelTicks-predict, 1),
		Step: (*game).step, Copy: (*game).copyFrom, Input: p.botMove, Send: send,
		Checksum: func(g *game, _ takt.Tick) uint64 {
			p.checksums = append(p.checksums, g.checksum())
			return p.checksums[len(p.checksums)-1]
		},
	})
	return p, err
}

// run plays until the context ends, or a peer's game comes out different.
func (p *peer) run(ctx context.Context, out *log.Logger) error {
	for frame := range p.loop.Frames(ctx) {
		status, err := p.rollback.Advance(frame)
		if err != nil {
			return err
		}
		p.rollbacks += min(status.Replayed, 1)
		if frame.Index%60 == 0 {
			out.Printf("peer %d: tick %4d, %+.2f ticks ahead, waited %v",
				p.id, frame.LastTick, status.Ahead, p.loop.Ledger().Paused.Round(time.Millisecond))
		}
	}
	return nil
}

// botMove mostly repeats itself, as a player who holds a key does.
func (p *peer) botMove(takt.Tick) move {
	if rand.N(10) == 0 {
		p.move = rand.N[move](3) - 1
	}
	return p.move
}
