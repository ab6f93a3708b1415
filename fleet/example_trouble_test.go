package fleet_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
)

// One long tick is found afterwards, with the part of it that took the time.
func ExampleLoop_Zone() {
	sim := clock.NewSim(clock.SimConfig{})
	f, err := fleet.New(fleet.Config{Clock: sim, Report: func(fleet.Incident) {}})
	if err != nil {
		log.Fatal(err)
	}
	_, err = f.Add(fleet.LoopConfig{Name: "siege", Tick: func(tick fleet.Tick) error {
		defer tick.Loop.Zone("pathfind").End()
		if tick.Index == 30 {
			sim.Advance(40 * time.Millisecond)
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	sim.At(time.Second, func() {
		for _, s := range f.Slowest(5) {
			fmt.Printf("%s: tick %d took %v, in %s\n", s.Loop.Name(), s.WorstTick.Index, s.WorstTick.Took, s.WorstTick.Zone)
		}
		for _, i := range f.Incidents() {
			fmt.Println(i.Kind, i.Tick, i.Zone)
		}
		cancel()
	})
	_ = f.Run(ctx)
	// Output:
	// siege: tick 30 took 40ms, in pathfind
	// slow 30 pathfind
}

// A ring records one match, with the messages that came between its ticks.
func ExampleLoopConfig_observers() {
	sim := clock.NewSim(clock.SimConfig{})
	f, err := fleet.New(fleet.Config{Clock: sim})
	if err != nil {
		log.Fatal(err)
	}
	ring, err := capture.NewRing(30*time.Second, capture.Config{})
	if err != nil {
		log.Fatal(err)
	}
	match, err := f.Add(fleet.LoopConfig{Observers: []takt.Observer{ring}, Tick: func(tick fleet.Tick) error {
		if tick.Index == 1 {
			return tick.Loop.Post(func() { _ = ring.Message([]byte("red joins")) })
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	sim.At(time.Second, match.Stop)
	_ = f.Run(context.Background())

	var file bytes.Buffer
	if _, err := ring.WriteTo(&file); err != nil {
		log.Fatal(err)
	}
	reader, err := capture.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	for frame := range reader.Replay() {
		for _, message := range reader.Messages() {
			fmt.Printf("%s before tick %d\n", message, frame.LastTick)
		}
	}
	// Output: red joins before tick 2
}
