package stats_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/stats"
)

// One slow tick in ten seconds of a simulated game.
func Example() {
	monitor, err := stats.New(stats.Config{IgnoreGC: true})
	if err != nil {
		log.Fatal(err)
	}
	sim := clock.NewSim(clock.SimConfig{})
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), Clock: sim, Observers: []takt.Observer{monitor}})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		for tick := range frame.Ticks() {
			sim.Advance(2 * time.Millisecond)
			if tick.Index == 100 {
				sim.Advance(25 * time.Millisecond)
			}
		}
		sim.Advance(5 * time.Millisecond) // the draw
		if frame.Index == 500 {
			break
		}
	}

	for _, late := range monitor.Total().LastLate {
		fmt.Printf("frame %d was %v late: %v\n", late.Index, late.By, late.Cause)
	}
	recent := monitor.Recent(time.Second)
	fmt.Printf("last second: p99 %v, headroom %.0f%%\n", recent.FrameTime.P99, 100*recent.Headroom)
	// Output:
	// frame 101 was 12ms late: update
	// last second: p99 20ms, headroom 65%
}

func ExampleLateFrame() {
	monitor, err := stats.New(stats.Config{IgnoreGC: true}) // on the real clock, set Stacks instead
	if err != nil {
		log.Fatal(err)
	}
	sim := clock.NewSim(clock.SimConfig{})
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), Clock: sim, Observers: []takt.Observer{monitor}})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		for tick := range frame.Ticks() {
			zone := loop.Zone("pathfind")
			if tick.Index == 388 {
				sim.Advance(80 * time.Millisecond)
			}
			zone.End()
		}
		if frame.Index == 400 {
			break
		}
	}
	fmt.Println(<-monitor.LateFrames())
	// Output: frame 389 was 60ms late: update, zone "pathfind"
}
