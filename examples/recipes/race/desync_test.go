package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/takttest"
)

type checkedRace struct{ race Race }

func (c *checkedRace) Update(tick takt.Tick, inputs []Input) { c.race.Step(tick, inputs) }
func (c *checkedRace) Draw(takt.Frame)                       {}
func (c *checkedRace) Checksum() uint64                      { return c.race.Checksum(takt.Tick{}) }

func TestTheRaceIsDeterministic(t *testing.T) {
	inputs := slices.Repeat([][]Input{{{Speed: 1}, {Speed: 3}}}, 600) // two players' inputs for 600 ticks
	newGame := func() takttest.Game[[]Input] { return new(checkedRace) }
	if err := takttest.CheckFrameRates(takt.Config{}, inputs, newGame); err != nil {
		t.Error(err)
	}
}

func (r *Race) LoggedChecksum(tick takt.Tick) uint64 {
	fmt.Printf("tick %d: %+v\n", tick.Index, *r)
	return r.Checksum(tick)
}

func ExampleRace_LoggedChecksum() {
	race := Race{Distance: [maxPlayers]int{3, 2}}
	fmt.Println(race.LoggedChecksum(takt.Tick{Index: 7}) == race.Checksum(takt.Tick{}))
	// Output:
	// tick 7: {Distance:[3 2 0 0] Gone:[false false false false]}
	// true
}
