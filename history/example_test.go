package history_test

import (
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
)

func Example() {
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(10)})
	if err != nil {
		log.Fatal(err)
	}
	positions, err := history.New[float64](16)
	if err != nil {
		log.Fatal(err)
	}

	// The game moves 8 units a tick.
	for now := time.Duration(0); now <= time.Second; now += 100 * time.Millisecond {
		frame := stepper.Advance(now)
		for tick := range frame.Ticks() {
			positions.Put(tick.Index, 8*float64(tick.Index))
		}
		positions.Mark(frame)
	}

	// Any goroutine can now draw it for any recent time.
	from, to, fraction, _ := positions.At(825 * time.Millisecond)
	fmt.Println(from, to, fraction)
	// Output: 56 64 0.25
}

// A server judges a shot by the picture that the shooter says it drew.
func ExampleBuffer_Rewind() {
	positions, err := history.New[float64](64)
	if err != nil {
		log.Fatal(err)
	}
	for tick := int64(1); tick <= 100; tick++ {
		positions.Put(tick, 8*float64(tick))
	}
	for _, drawn := range []float64{94.5, 3} { // the second is further back than is allowed
		from, to, fraction, _ := positions.Rewind(drawn, 20)
		fmt.Println(from + (to-from)*fraction)
	}
	// Output:
	// 756
	// 640
}

type player struct {
	history.Teleports
	X float64
}

func (p player) Lerp(to player, fraction float64) player {
	p.X += (to.X - p.X) * fraction
	return p
}

// Between two states, one player walks and the other respawns.
func ExampleTeleports() {
	from := []player{{X: 10}, {X: 20}}
	to := []player{{X: 12}, {X: 900}}
	to[1].Teleport(takt.Tick{Index: 41})

	for seat, p := range history.BlendSlice(from, to, 0.5) {
		fmt.Println(seat, p.X)
	}
	// Output:
	// 0 11
	// 1 20
}
