// Game prints the function that is blamed for each of its hitches.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"mygame/world"

	"github.com/takt/takt"
	"github.com/takt/takt/stats"
)

func load() { time.Sleep(world.Hitch) }

func main() {
	monitor, err := stats.New(stats.Config{Stacks: true, IgnoreGC: true})
	if err != nil {
		log.Fatal(err)
	}
	loop, err := takt.New(takt.Config{Observers: []takt.Observer{monitor}, MaxBacklog: time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	// A busy machine can leave a frame with no stack, so a hitch is repeated until it has one.
	hitch, planted := 0, int64(0)
	for frame := range loop.Frames(ctx) {
		if planted != 0 && frame.Index == planted+2 {
			for _, late := range monitor.Total().LastLate {
				if late.Index == planted+1 && late.State == "sleep" {
					fmt.Println(late.Function)
					hitch++
				}
			}
			planted = 0
		}
		for range frame.Ticks() {
			if planted != 0 {
				continue
			}
			planted = frame.Index
			switch hitch {
			case 0:
				world.Step()
			case 1:
				world.StepAll()
			case 2:
				load()
			case 3:
				time.Sleep(world.Hitch)
			default:
				return
			}
		}
	}
}
