package takt_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/stats"
	"github.com/takt/takt/timer"
	"github.com/takt/takt/vblank"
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

// A hit in tick 2 stops the game for two frames.
func ExampleLoop_Freeze() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		for tick := range frame.Ticks() {
			if tick.Index == 2 {
				_ = loop.Freeze(40 * time.Millisecond)
			}
		}
		fmt.Println(frame.UITime, frame.GameTime, frame.Frozen)
		if frame.Index == 5 {
			loop.Close()
		}
	}
	// Output:
	// 20ms 20ms false
	// 40ms 40ms false
	// 60ms 40ms true
	// 80ms 40ms true
	// 100ms 60ms false
}

// A lockstep game waits at tick 2 until the other players' inputs come.
func ExampleLoop_SetTickLimit() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	loop.SetTickLimit(2)
	for frame := range loop.Frames(context.Background()) {
		fmt.Println("tick", frame.LastTick, "waiting:", frame.Limited)
		switch frame.Index {
		case 4:
			loop.SetTickLimit(10)
		case 5:
			loop.Close()
		}
	}
	// Output:
	// tick 1 waiting: false
	// tick 2 waiting: false
	// tick 2 waiting: true
	// tick 2 waiting: true
	// tick 3 waiting: false
}

// An options menu changes the cap, the pacing and the wait of a running game.
func ExampleLoop_SetPacing() {
	loop, err := takt.New(takt.Config{FrameRate: takt.Hz(30)})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	loop.ClearFrameRate()
	_ = loop.SetWait(takt.WaitEco)
	for _, pacing := range []takt.Pacing{takt.PaceHost, takt.PaceUncapped} {
		_ = loop.SetPacing(pacing)
		fmt.Println(pacing, "wants vsync:", loop.WantsVsync())
	}
	// Output:
	// host wants vsync: true
	// uncapped wants vsync: false
}

// A monitor watches frames 11 to 30 of a game that is already running.
func ExampleLoop_AddObserver() {
	loop, err := takt.New(takt.Config{Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	monitor, err := stats.New(stats.Config{})
	if err != nil {
		log.Fatal(err)
	}
	var remove func()
	for frame := range loop.Frames(context.Background()) {
		switch frame.Index {
		case 10:
			remove = loop.AddObserver(monitor)
		case 30:
			remove()
		case 60:
			loop.Close()
		}
	}
	fmt.Println(monitor.Total().Frames)
	// Output: 20
}

// A monitor names the zone that made a frame late.
func ExampleLoop_Zone() {
	monitor, err := stats.New(stats.Config{IgnoreGC: true})
	if err != nil {
		log.Fatal(err)
	}
	sim := clock.NewSim(clock.SimConfig{})
	loop, err := takt.New(takt.Config{Clock: sim, Observers: []takt.Observer{monitor}})
	if err != nil {
		log.Fatal(err)
	}
	drawShadows := func(lights int64) {
		defer loop.Zone("shadows").End()
		sim.Advance(time.Duration(lights) * time.Millisecond)
	}
	for frame := range loop.Frames(context.Background()) {
		drawShadows(1 + frame.Index/10*40)
		if frame.Index == 11 {
			loop.Close()
		}
	}
	late := <-monitor.LateFrames()
	fmt.Println(late.Cause, late.Zone)
	// Output: draw shadows
}

// A menu's timer runs on while the game is paused.
func ExampleFrame_UITick() {
	stepper, err := takt.NewStepper(takt.Config{})
	if err != nil {
		log.Fatal(err)
	}
	stepper.Pause()
	var menu timer.Set[string]
	menu.After(timer.GameTime(2*time.Second), "show the hint")
	for now := time.Duration(0); menu.Len() > 0; now += 10 * time.Millisecond {
		frame := stepper.Advance(now)
		for fired := range menu.Advance(frame.UITick()) {
			fmt.Println(fired.Payload, "at", frame.UITime, "with game time at", frame.GameTime)
		}
	}
	// Output: show the hint at 2s with game time at 0s
}

// A move cancels a long hit-stop.
func ExampleLoop_Thaw() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	_ = loop.Freeze(time.Second)
	for frame := range loop.Frames(context.Background()) {
		fmt.Println(frame.UITime, frame.GameTime, frame.Frozen)
		switch frame.Index {
		case 2:
			loop.Thaw()
		case 3:
			loop.Close()
		}
	}
	// Output:
	// 20ms 0s true
	// 40ms 0s true
	// 60ms 20ms false
}

// At 60 on 60, a frame shows none of the tick that it has just run. With LowLatency it shows all of it.
func ExampleConfig_lowLatency() {
	for _, lowLatency := range []bool{false, true} {
		loop, err := takt.New(takt.Config{LowLatency: lowLatency, Clock: clock.NewSim(clock.SimConfig{})})
		if err != nil {
			log.Fatal(err)
		}
		for frame := range loop.Frames(context.Background()) {
			if frame.Index == 600 { // it has long since found the rate of the frames
				fmt.Printf("LowLatency %v: %d tick, alpha %.2f\n", lowLatency, frame.TickCount, frame.Alpha)
				loop.Close()
			}
		}
	}
	// Output:
	// LowLatency false: 1 tick, alpha 0.00
	// LowLatency true: 1 tick, alpha 1.00
}

// A game with its own window. Here a simulated clock stands in for a 50 Hz display whose swap waits until the frame is shown.
func ExampleLoop_Presented() {
	const refresh = 20 * time.Millisecond
	sim, display := clock.NewSim(clock.SimConfig{}), new(vblank.Swaps)
	display.SetReportedRate(50)
	loop, err := takt.New(takt.Config{
		TickRate: takt.Hz(50), Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: display}, LowLatency: true, Clock: sim,
	})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		started := sim.Now()
		sim.Advance(3 * time.Millisecond) // poll, tick and draw
		loop.EndWork()
		shown := sim.Now() + refresh - sim.Now()%refresh     // the system's time stamp
		sim.Advance(shown - sim.Now() + 50*time.Microsecond) // the swap, which returns with that stamp
		loop.Presented(frame.Index, shown)

		if frame.Index == 1000 {
			expected, _ := frame.OnScreen()
			fmt.Println("shown", (shown - started).Round(time.Millisecond), "after its start; as expected:", expected == shown)
			loop.Close()
		}
	}
	// Output: shown 4ms after its start; as expected: true
}
