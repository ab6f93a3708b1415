package clock_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// Test how a game takes a one-second hitch, without waiting for it.
func ExampleSim() {
	sim := clock.NewSim(clock.SimConfig{Jitter: time.Millisecond, Seed: 1})
	sim.Stall(30*time.Second+5*time.Millisecond, time.Second)

	loop, err := takt.New(takt.Config{Clock: sim})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		sim.Advance(2 * time.Millisecond) // the frame's work
		if frame.DroppedTicks > 0 {
			fmt.Println("ran", frame.TickCount, "and dropped", frame.DroppedTicks)
		}
		if frame.UITime >= time.Minute {
			fmt.Println("game time", frame.GameTime)
			break
		}
	}
	// Output:
	// ran 15 and dropped 45
	// game time 59.25s
}
