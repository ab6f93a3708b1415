package main

import (
	"fmt"

	"github.com/takt/takt"
)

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
