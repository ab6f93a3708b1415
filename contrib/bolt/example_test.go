package taktbolt_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	taktbolt "github.com/takt/takt/contrib/bolt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
)

type Game struct{ Board string }

// serve runs a server until a match has started, and stops it.
func serve(path string, create *Game) error {
	store, err := taktbolt.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }()
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	host, err := durable.New(f, durable.Config[Game]{Store: store, Start: func(m *durable.Match[Game]) fleet.LoopConfig {
		fmt.Println(m.ID, "is playing on", m.State.Board)
		return fleet.LoopConfig{Tick: func(fleet.Tick) error {
			if create == nil {
				stop()
			}
			return nil
		}}
	}})
	if err != nil {
		return err
	}
	if create != nil {
		go func() {
			defer stop()
			if err := host.Create(ctx, "duel-17", create); err != nil {
				log.Print(err)
			}
		}()
	}
	return host.Run(ctx)
}

// The second server finds the first one's match in the file.
func Example() {
	folder, err := os.MkdirTemp("", "game")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "matches.db")
	fmt.Println(serve(path, &Game{Board: "the island"}))
	fmt.Println(serve(path, nil))
	// Output:
	// duel-17 is playing on the island
	// <nil>
	// duel-17 is playing on the island
	// <nil>
}
