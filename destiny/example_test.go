package destiny_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
)

func Example() {
	cfg := destiny.Capped()
	cfg.Clock = clock.NewSim(clock.SimConfig{})
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	var ui destiny.UIClock
	var records destiny.Publisher
	for frame := range loop.Frames(context.Background()) {
		ui.Add(frame.Delta)
		records.Publish(frame)
		if frame.UITime >= time.Minute {
			fmt.Printf("%d ticks, frames of %.6f s, UI clock %d ms\n", frame.LastTick, records.Latest().FrameTime(), ui.Now)
			break
		}
	}
	// Output: 1799 ticks, frames of 0.033353 s, UI clock 59367 ms
}
