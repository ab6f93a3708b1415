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
)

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
