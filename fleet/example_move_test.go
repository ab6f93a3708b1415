package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
)

func ExampleFleet_Room() {
	f, err := fleet.New(fleet.Config{Workers: 12})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Room(takt.Hz(64), 200*time.Microsecond))
	// Output: 750
}

func runningFleet(ctx context.Context) *fleet.Fleet {
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = f.Run(ctx) }()
	return f
}

// A match is saved, and goes on from its next tick.
func ExampleLoop_Suspend() {
	ctx := context.Background()
	f, paused := runningFleet(ctx), make(chan struct{})
	match, err := f.Add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
		if tick.Index == 3 {
			tick.Loop.Pause()
			close(paused)
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	<-paused
	state, err := match.Suspend(ctx) // JSON, to keep beside the game's own state
	if err != nil {
		log.Fatal(err)
	}

	match, err = f.Add(fleet.LoopConfig{Resume: state, Tick: func(tick fleet.Tick) error {
		fmt.Println("it goes on with tick", tick.Index)
		return takt.ErrStop
	}})
	if err != nil {
		log.Fatal(err)
	}
	match.Resume() // the pause was saved too
	<-match.Done()
	_ = f.Shutdown(ctx)
	// Output: it goes on with tick 4
}

// Every match moves to a peer, which is here in the same process.
func ExampleFleet_Drain() {
	ctx := context.Background()
	f, peer := runningFleet(ctx), runningFleet(ctx)
	play := func(fleet.Tick) error { return nil }
	for _, name := range []string{"duel", "siege"} {
		if _, err := f.Add(fleet.LoopConfig{Name: name, Tick: play}); err != nil {
			log.Fatal(err)
		}
	}

	err := f.Drain(ctx, func(ctx context.Context, loop *fleet.Loop) error {
		state, err := loop.Suspend(ctx)
		if state == nil {
			return err // it is still running
		}
		cfg := fleet.LoopConfig{Name: loop.Name(), Tick: play, Resume: state}
		if _, refused := peer.Admit(cfg); refused != nil { // it goes on here, and Drain tries it again
			_, err = f.Add(cfg)
			return errors.Join(refused, err)
		}
		return nil
	})
	fmt.Println(len(f.Loops()), "here and", len(peer.Loops()), "on the peer; error:", err)
	_, _ = f.Shutdown(ctx), peer.Shutdown(ctx)
	// Output: 0 here and 2 on the peer; error: <nil>
}
