package job_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/job"
)

// At 144 frames a second, a 15 ms gap lets the job run on every third frame.
func Example() {
	loop, err := takt.New(takt.Config{FrameRate: takt.Hz(144), Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	resources, err := job.New(func(_ context.Context, frame takt.Frame) error {
		fmt.Println("resource events in frame", frame.Index)
		return nil
	}, job.Config{MinGap: 15 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}

	for frame := range loop.Frames(context.Background()) {
		if _, err := resources.Start(frame.Stamp, frame); err != nil {
			log.Fatal(err)
		}
		// A simulated frame takes no time, so let the job keep up. A game would not wait.
		if err := resources.Wait(); err != nil || frame.Index == 9 {
			break
		}
	}
	fmt.Println(resources.Close(), loop.Close())
	// Output:
	// resource events in frame 1
	// resource events in frame 4
	// resource events in frame 7
	// <nil> <nil>
}

// The caller's goroutine serves the network while the work runs.
func ExampleJob_Run() {
	outbox := make(chan string)
	body, err := job.New(func(_ context.Context, player string) error {
		outbox <- player + " moved"
		return nil
	}, job.Config{})
	if err != nil {
		log.Fatal(err)
	}
	err = body.Run("red", func() error {
		select {
		case message := <-outbox:
			fmt.Println("sent:", message)
		default:
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// sent: red moved
	// <nil>
}
