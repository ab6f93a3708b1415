package main

import (
	"context"
	"fmt"
	"log"
	"syscall/js"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/internal/compare"
	"github.com/takt/takt/examples/internal/scene"
	"github.com/takt/takt/stats"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	monitor, err := stats.New(stats.Config{})
	if err != nil {
		return err
	}
	clock := compare.NewClock() // only for the comparison: a game leaves Config.Clock alone
	// No LowLatency, so that takt and the accumulator beside it keep the same time.
	loop, err := takt.New(takt.Config{
		TickRate: takt.Hz(scene.TickHz), Pacing: takt.PaceHost, Clock: clock, Observers: []takt.Observer{monitor},
	})
	if err != nil {
		return err
	}
	defer loop.Close()
	defer stopListening()

	world, page, duration := scene.New(), newPage(), durationInAddress()
	page.onPress(func(key rune) {
		if err := world.Press(key, loop); err != nil {
			log.Print(err)
		}
	})
	// A hidden tab gets no frames. Forgive that time, or it would count as a late frame.
	listen("visibilitychange", func(js.Value) { loop.Reset() })

	var both compare.Comparison
	err = animate(func(refresh time.Duration) (more bool, err error) {
		clock.Disturb(page.fault())
		frame, err := loop.Next(context.Background()) // with no cap, it never waits in a browser
		if err != nil {
			return false, err
		}
		both.Add(frame, refresh)

		alpha := frame.Alpha
		if page.usesAccumulator() {
			alpha = both.Plain.Alpha
			for range both.Plain.Ticks {
				world.Update(takt.Tick{Delta: frame.TickRate.Interval()})
			}
		} else {
			for tick := range frame.Ticks() {
				world.Update(tick)
			}
		}
		world.Draw(page.picture, frame, alpha)
		page.show(frame, world, &both, monitor)
		loop.EndWork()
		return duration <= 0 || world.Played() < duration, nil
	})
	fmt.Println(world.Summary())
	if err != nil {
		page.end(fmt.Sprint("The game has stopped: ", err))
	} else {
		page.end(fmt.Sprintf("The game has ended after %v, as the address asked. Take ?duration out of it to play on.", duration))
	}
	return err
}
