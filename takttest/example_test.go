package takttest_test

import (
	"fmt"
	"math"

	"github.com/takt/takt"
	"github.com/takt/takt/takttest"
)

type jumper struct{ height, speed float64 }

func (j *jumper) Update(tick takt.Tick, jump bool) {
	if jump {
		j.speed = 10
	}
	j.height += j.speed * tick.Delta.Seconds()
}

func (j *jumper) Draw(takt.Frame) { j.speed *= 0.99 } // a mistake: drag belongs in Update

func (j *jumper) Checksum() uint64 { return math.Float64bits(j.height) }

func ExampleCheckFrameRates() {
	inputs := make([]bool, 600)
	inputs[41] = true // for tick 42
	fmt.Println(takttest.CheckFrameRates(takt.Config{}, inputs, func() takttest.Game[bool] { return new(jumper) }))
	// Output: takttest: at 144 frames a second, the game differs after tick 43
}
