package simlink_test

import (
	"fmt"
	"log"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/netsync/simlink"
)

func Example() {
	sim := clock.NewSim(clock.SimConfig{})
	link, err := simlink.New(sim, 1, simlink.Config{Delay: 40 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	sim.At(150*time.Millisecond, func() { link.Outage(200 * time.Millisecond) })
	for packet := range 5 {
		link.Send(func() { fmt.Println("packet", packet, "arrives at", sim.Now()) })
		sim.Advance(100 * time.Millisecond)
	}
	// Output:
	// packet 0 arrives at 40ms
	// packet 1 arrives at 140ms
	// packet 4 arrives at 440ms
}
