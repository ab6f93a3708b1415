package main

import (
	"context"
	"errors"
	"log"
	"math"
	"time"

	"github.com/takt/takt/netsync"
)

// play runs one game, and returns its last state. When quit ends, this player leaves.
func (p *Peer) play(quit context.Context) (*Race, error) {
	game, err := netsync.NewRollback(p.loop, netsync.RollbackConfig[Race, Input]{
		Players: len(p.addresses), Player: p.player,
		Delay: 2, Predict: 8, Timeout: 5 * time.Second,
		Input: p.readInput, Send: p.send,
		Step: (*Race).Step, Left: (*Race).Left, Over: (*Race).Over, Checksum: (*Race).Checksum,
	})
	if err != nil {
		return nil, err
	}
	p.game.Store(game)

	var status netsync.RollbackStatus
	for frame := range p.loop.Frames(context.Background()) { // not quit, since leaving takes a few frames
		if quit.Err() != nil {
			game.Leave() // Advance returns ErrLeft once the others know
		}
		if status, err = game.Advance(frame); err != nil || game.Result() != nil {
			break
		}
		if status.Waited > time.Second && frame.Index%60 == 0 {
			log.Printf("waiting for player %d", status.Slowest)
		}
		previous, latest := game.States()
		p.draw(frame, previous, latest)
	}
	if errors.Is(err, netsync.ErrDisconnected) && status.Joined {
		log.Printf("%v; playing on alone", err)
		_, latest := game.States()
		return p.playAlone(quit, *latest)
	}
	return game.Result(), errors.Join(err, p.loop.Err())
}

// playAlone finishes a game on this machine, after the link to the others is lost.
func (p *Peer) playAlone(quit context.Context, race Race) (*Race, error) {
	p.loop.SetTickLimit(math.MaxInt64) // the Rollback was holding the loop back
	previous, inputs := race, make([]Input, len(p.addresses))
	for frame := range p.loop.Frames(quit) {
		for tick := range frame.Ticks() {
			previous = race
			for player := range inputs {
				if player != p.player && !race.Gone[player] {
					race.Left(tick, player)
				}
			}
			inputs[p.player] = p.readInput(tick)
			race.Step(tick, inputs)
			if race.Over() {
				return &race, nil
			}
		}
		p.draw(frame, &previous, &race)
	}
	if quit.Err() != nil {
		return nil, netsync.ErrLeft
	}
	return nil, p.loop.Err()
}
