// Hello throws a ball: 60 ticks a second of physics, drawn 144 times a second.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/interp"
)

func main() {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(60), FrameRate: takt.Hz(144)})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	height, speed := 0.0, 10.0
	var shown interp.Float // the height between two ticks
	for frame := range loop.Frames(context.Background()) {
		for tick := range frame.Ticks() {
			speed -= 9.8 * tick.Delta.Seconds()
			height += speed * tick.Delta.Seconds()
			shown.Set(tick, height)
		}
		fmt.Printf("\r%-60s", strings.Repeat(" ", max(int(shown.At(frame)*10), 0))+"o")

		if frame.GameTime >= 2*time.Second {
			break
		}
	}
	fmt.Printf("\nheadroom %.0f%%\n", 100*loop.Headroom())
}
