package stats_test

import (
	"context"
	"fmt"
	"log"
	"os"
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

// watchAHitch plays a second of a 50 Hz game that has one slow tick.
func watchAHitch() *stats.Monitor {
	monitor, err := stats.New(stats.Config{})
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
			if tick.Index == 48 {
				sim.Advance(30 * time.Millisecond)
			}
		}
		if frame.Index == 50 {
			loop.Close()
		}
	}
	return monitor
}

func ExampleMonitor_FrameTimes() {
	monitor := watchAHitch()
	bars := make([]time.Duration, 4) // keep it from frame to frame
	monitor.FrameTimes(bars)
	fmt.Println(bars)
	// Output: [20ms 20ms 30ms 10ms]
}

func ExampleMonitor_LogLateFrames() {
	monitor := watchAHitch()
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	monitor.LogLateFrames(ctx, log.New(os.Stdout, "", 0)) // in a game, on a goroutine of its own
	// Output: frame 48 took 30ms, so frame 49 was 10ms late: update
}
