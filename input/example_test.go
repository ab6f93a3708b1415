package input_test

import (
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/input"
)

// A tap in a frame with no tick waits, and a frame with two ticks acts on it once.
func Example() {
	keys, err := input.NewBuffer[string](input.Config{})
	if err != nil {
		log.Fatal(err)
	}
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
	if err != nil {
		log.Fatal(err)
	}
	stepper.Advance(0)

	keys.Push("jump down")
	keys.Push("jump up")
	for _, now := range []time.Duration{5 * time.Millisecond, 45 * time.Millisecond} {
		frame := stepper.Advance(now)
		for tick := range frame.Ticks() {
			events, lost := keys.Take()
			fmt.Printf("frame %d, tick %d: %q, %d lost\n", frame.Index, tick.Index, events, lost)
		}
	}
	// Output:
	// frame 2, tick 1: ["jump down" "jump up"], 0 lost
	// frame 2, tick 2: [], 0 lost
}
