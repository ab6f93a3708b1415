//go:build !takt_profile

package xna_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/xna"
)

// heavyGame takes 15 ms to update and 0.5 ms to draw.
type heavyGame struct {
	clock *clock.Sim
	draws int
}

func (g *heavyGame) Update(takt.Tick) error {
	g.clock.Advance(15 * time.Millisecond)
	return nil
}

func (g *heavyGame) Draw(frame takt.Frame) error {
	g.clock.Advance(500 * time.Microsecond)
	g.draws++
	if frame.UITime >= 200*time.Second {
		return takt.ErrStop
	}
	return nil
}

// Frames a second say nothing about how much room is left.
func Example() {
	for _, cfg := range []takt.Config{xna.V1(), xna.V2(), xna.Profile()} {
		game := &heavyGame{clock: clock.NewSim(clock.SimConfig{})}
		cfg.Clock = game.clock
		loop, err := takt.New(cfg)
		if err != nil {
			log.Fatal(err)
		}
		if err := loop.Run(context.Background(), game); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d frames a second, headroom %.0f%%\n", game.draws/200, 100*loop.Headroom())
	}
	// Output:
	// 200 frames a second, headroom 7%
	// 60 frames a second, headroom 7%
	// 64 frames a second, headroom 7%
}
