package takt_test

import (
	"flag"
	"testing"

	"github.com/takt/takt/internal/testkit/simulation"
)

var (
	simSeeds = flag.Uint64("seeds", 1000, "how many seeds TestSimulation runs")
	simFirst = flag.Uint64("seed", 0, "the first seed that TestSimulation runs")
)

func TestSimulation(t *testing.T) {
	for seed := *simFirst; seed < *simFirst+*simSeeds; seed++ {
		if err := simulation.Run(seed); err != nil {
			t.Fatalf("%v\nreplay with: go test -run TestSimulation . -seed %d -seeds 1", err, seed)
		}
	}
}
