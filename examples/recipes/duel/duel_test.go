//go:build !js

// This folder is the server of docs/recipes/cluster.md. The page shows this file, players_test.go and main_test.go whole.

package main

import (
	"context"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
)

// Duel is the whole state of one match.
type Duel struct {
	Played    time.Duration
	Red, Blue int
}

func (d *Duel) Tick(tick fleet.Tick) error {
	d.Played += tick.Delta
	if d.Played >= 10*time.Minute {
		return takt.ErrStop // the match is over
	}
	return nil
}

func hostDuels(f *fleet.Fleet, store durable.Store, addr string) (*durable.Host[Duel], error) {
	return durable.New(f, durable.Config[Duel]{
		Store: store,
		Addr:  addr, // where players reach this server
		Start: func(m *durable.Match[Duel]) fleet.LoopConfig {
			return fleet.LoopConfig{TickRate: takt.Hz(64), Tick: m.State.Tick}
		},
		Ended: func(_ context.Context, id string, final *Duel) error {
			log.Printf("duel %s ended %d:%d", id, final.Red, final.Blue)
			return nil
		},
	})
}
