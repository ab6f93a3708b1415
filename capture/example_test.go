package capture_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
)

func Example() {
	var file bytes.Buffer // in a game, an *os.File
	cfg := takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Clock: clock.NewSim(clock.SimConfig{})}

	recorder, err := capture.NewRecorder(&file, capture.Config{Loop: cfg})
	if err != nil {
		log.Fatal(err)
	}
	cfg.Observers = append(cfg.Observers, recorder)
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		switch frame.Index {
		case 2:
			loop.Pause()
		case 3:
			_ = loop.Close()
		}
	}
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}

	reader, err := capture.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	for frame := range reader.Replay() {
		fmt.Println("frame", frame.Index, "paused:", frame.Paused)
		for tick := range frame.Ticks() {
			fmt.Println("  tick", tick.Index, "at", tick.Time)
		}
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// frame 1 paused: false
	//   tick 1 at 10ms
	//   tick 2 at 20ms
	// frame 2 paused: false
	//   tick 3 at 30ms
	//   tick 4 at 40ms
	// frame 3 paused: true
}
