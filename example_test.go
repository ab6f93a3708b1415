package takt_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// takt owns the loop: it waits, then yields on the caller's goroutine.
func ExampleLoop_Frames() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), FrameRate: takt.Hz(144)})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	for frame := range loop.Frames(context.Background()) {
		// Poll input here.
		for tick := range frame.Ticks() {
			if tick.Index <= 3 {
				fmt.Println("tick", tick.Index, "ends at", tick.Time)
			}
		}
		// Draw here, frame.Alpha of the way from the previous state to this one.
		if frame.LastTick >= 3 {
			break
		}
	}
	// Output:
	// tick 1 ends at 20ms
	// tick 2 ends at 40ms
	// tick 3 ends at 60ms
}

type countdown struct{ left time.Duration }

func (c *countdown) Update(tick takt.Tick) error {
	c.left -= tick.Delta
	if c.left <= 0 {
		fmt.Println("lift-off at tick", tick.Index)
		return takt.ErrStop
	}
	return nil
}

func (c *countdown) Draw(takt.Frame) error { return nil }

// The same loop, in the style of XNA.
func ExampleLoop_Run() {
	loop, err := takt.New(takt.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()
	fmt.Println(loop.Run(context.Background(), &countdown{left: 100 * time.Millisecond}))
	// Output:
	// lift-off at tick 6
	// <nil>
}

// The program has time stamps of its own.
func ExampleStepper() {
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
	if err != nil {
		log.Fatal(err)
	}
	for _, ms := range []time.Duration{1000, 1015, 1050, 3050} {
		frame := stepper.Advance(ms * time.Millisecond)
		fmt.Printf("%d ticks, alpha %.2f, %d dropped\n", frame.TickCount, frame.Alpha, frame.DroppedTicks)
	}
	// Output:
	// 0 ticks, alpha 0.00, 0 dropped
	// 0 ticks, alpha 0.75, 0 dropped
	// 2 ticks, alpha 0.50, 0 dropped
	// 13 ticks, alpha 0.50, 87 dropped
}

func ExampleStepper_RampScale() {
	stepper, err := takt.NewStepper(takt.Config{})
	if err != nil {
		log.Fatal(err)
	}
	stepper.Advance(0)
	_ = stepper.RampScale("slow motion", 0.5, 0)
	fmt.Println(stepper.Advance(100 * time.Millisecond).TickCount)
	_ = stepper.RampScale("fast-forward", 4, 0) // together they make 2
	fmt.Println(stepper.Advance(200 * time.Millisecond).TickCount)
	// Output:
	// 3
	// 12
}

func ExampleParseRate() {
	rate, err := takt.ParseRate("60000/1001")
	fmt.Println(rate.Interval(), rate.Ticks(1001*time.Second), err)
	// Output: 16.683333ms 60000 <nil>
}

func ExampleLoop_Next() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	for range 2 {
		frame, err := loop.Next(context.Background())
		if err != nil {
			return // the loop was closed, or the context ended
		}
		fmt.Println(frame.Stamp, frame.TickCount)
	}
	// Output:
	// 20ms 2
	// 40ms 2
}

func ExampleLoop_Ready() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(200), Pacing: takt.PaceServer})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	inbox := make(chan string, 1)
	for {
		select {
		case <-loop.Ready():
			frame, err := loop.Next(context.Background())
			if err != nil {
				return
			}
			for tick := range frame.Ticks() {
				if tick.Index == 3 {
					inbox <- "a message from tick 3"
				}
			}
		case message := <-inbox:
			fmt.Println(message)
			return
		}
	}
	// Output: a message from tick 3
}

func ExamplePacing_host() {
	sim := clock.NewSim(clock.SimConfig{})
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(30), Pacing: takt.PaceHost, Clock: sim})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	// An engine calls this on every refresh of its display.
	onFrame := func() {
		if _, err := loop.Next(context.Background()); err == nil {
			sim.Advance(2 * time.Millisecond) // ticks and drawing
			loop.EndWork()
		}
	}
	for range 126 {
		onFrame()
		sim.Advance(6 * time.Millisecond) // the engine's own time
	}
	fmt.Printf("%v, %d ticks, headroom %.0f%%\n", loop.Latest().FrameRate, loop.Latest().LastTick, 100*loop.Headroom())
	// Output: 125Hz, 30 ticks, headroom 75%
}
