package vblank_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/vblank"
)

// The system says 60 Hz. The refreshes, stamped up to 0.4 ms late, say otherwise.
func ExampleEstimator() {
	var display vblank.Estimator
	display.SetReportedRate(60)

	var now time.Duration
	for count := range int64(600) {
		now = takt.Ratio(60000, 1001).Duration(count) + time.Duration(count%5)*100*time.Microsecond
		display.Add(uint64(count), now)
	}

	refresh, _ := display.Refresh(now)
	fmt.Printf("%.2f Hz\n", 1/refresh.Period.Seconds())
	// Output: 59.94 Hz
}

// A loop finds a 50 Hz display from nothing but a swap that blocks.
func ExampleSwaps() {
	sim := clock.NewSim(clock.SimConfig{})
	swapBuffers := func() { sim.Advance(20*time.Millisecond - sim.Now()%(20*time.Millisecond)) }

	display := new(vblank.Swaps)
	loop, err := takt.New(takt.Config{
		Pacing: takt.PaceVblank,
		Vblank: takt.VblankConfig{Display: display},
		Clock:  sim, // leave this out in a real program
	})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	for frame := range loop.Frames(context.Background()) {
		loop.EndWork()
		swapBuffers()
		if frame.Index == 30 {
			break
		}
	}
	refresh, _ := display.Refresh(sim.Now())
	fmt.Println(refresh.Period)
	// Output: 20ms
}
