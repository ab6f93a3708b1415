package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/timer"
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

// A lobby costs nothing until a join wakes it. The match's state has no lock.
func ExampleLoop_Call() {
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	go func() { _ = f.Run(ctx) }()

	var players []string
	lobby, err := f.Add(fleet.LoopConfig{
		Tick: func(tick fleet.Tick) error {
			if len(players) < 2 {
				tick.Loop.SleepUntil(math.MaxInt64)
				return nil
			}
			return takt.ErrStop
		},
		OnStop: func(error) { fmt.Println("played by", players) },
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"red", "blue"} {
		var seat int
		err := lobby.Call(ctx, func() {
			players, seat = append(players, name), len(players)
			lobby.Wake()
		})
		fmt.Println(name, "has seat", seat, err)
	}
	<-lobby.Done()
	_ = f.Shutdown(ctx)
	// Unordered output:
	// red has seat 0 <nil>
	// blue has seat 1 <nil>
	// played by [red blue]
}

// A turn-based match runs only the ticks on which a timer fires.
func ExampleLoop_SleepUntil() {
	f, err := fleet.New(fleet.Config{Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	var timers timer.Set[string]
	timers.After(timer.GameTime(30*time.Second), "the turn has timed out")
	_, err = f.Add(fleet.LoopConfig{TickRate: takt.Hz(10), Tick: func(tick fleet.Tick) error {
		for fired := range timers.Advance(tick.Tick) {
			fmt.Println("tick", tick.Index, fired.Payload)
		}
		tick.Loop.SleepUntil(timers.NextDue())
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	_ = f.Run(context.Background())
	fmt.Println(f.Stats().Ticks, "ticks ran")
	// Output:
	// tick 300 the turn has timed out
	// 2 ticks ran
}

// A tick hands a player to another match. It must not use Call, which waits.
func ExampleLoop_Post() {
	f, err := fleet.New(fleet.Config{Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	var players []string // the arena's own state
	arena, err := f.Add(fleet.LoopConfig{Tick: func(fleet.Tick) error {
		if len(players) == 0 {
			return nil
		}
		fmt.Println("the arena has", players)
		return takt.ErrStop
	}})
	if err != nil {
		log.Fatal(err)
	}
	_, err = f.Add(fleet.LoopConfig{Name: "lobby", Tick: func(tick fleet.Tick) error {
		tick.Loop.Stop()
		return arena.Post(func() { players = append(players, "red") })
	}})
	if err != nil {
		log.Fatal(err)
	}
	_ = f.Run(context.Background())
	// Output: the arena has [red]
}

func ExampleFleet_Costliest() {
	sim := clock.NewSim(clock.SimConfig{})
	f, err := fleet.New(fleet.Config{Clock: sim})
	if err != nil {
		log.Fatal(err)
	}
	for name, cost := range map[string]time.Duration{"duel": time.Millisecond, "siege": 5 * time.Millisecond} {
		work := func(fleet.Tick) error { sim.Advance(cost); return nil }
		if _, err := f.Add(fleet.LoopConfig{Name: name, TickRate: takt.Hz(20), Tick: work}); err != nil {
			log.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	sim.At(time.Minute, func() {
		for _, s := range f.Costliest(1) {
			fmt.Printf("%s takes %.0f%% of the fleet\n", s.Loop.Name(), 100*s.Load)
		}
		cancel()
	})
	_ = f.Run(ctx)
	// Output: siege takes 10% of the fleet
}
