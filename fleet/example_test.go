package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
)

// Two matches at their own rates. Leave out Clock to run them in real time.
func Example() {
	f, err := fleet.New(fleet.Config{Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	play := func(tick fleet.Tick) error {
		if tick.Time < 10*time.Second {
			return nil
		}
		fmt.Println(tick.Loop.Name(), "ended on tick", tick.Index)
		return takt.ErrStop
	}
	for _, cfg := range []fleet.LoopConfig{
		{Name: "duel", TickRate: takt.Hz(128), Tick: play},
		{Name: "siege", TickRate: takt.Hz(20), Tick: play},
	} {
		if _, err := f.Add(cfg); err != nil {
			log.Fatal(err)
		}
	}
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// duel ended on tick 1280
	// siege ended on tick 200
}

func ExampleFleet_Admit() {
	f, err := fleet.New(fleet.Config{Workers: 4})
	if err != nil {
		log.Fatal(err)
	}
	match := fleet.LoopConfig{
		TickRate: takt.Hz(50),
		Cost:     time.Millisecond,
		Tick:     func(fleet.Tick) error { return nil },
	}
	for err == nil {
		_, err = f.Admit(match)
	}
	fmt.Println(f.Stats().Loops, f.Load(), errors.Is(err, fleet.ErrFull))
	fmt.Println(err)
	// Output:
	// 64 0.8 true
	// fleet: full: the load would be 0.8125; MaxLoad is 0.8
}
