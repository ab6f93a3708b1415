package report

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestARankingAgreesWithOneSortedSlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 2, 1000, rankingBlock, 2*rankingBlock + 5} {
		times := make([]time.Duration, count)
		for i := range times {
			times[i] = time.Duration(random.Int64N(1 << (1 + random.IntN(60))))
		}
		ranked := rank(count, func(i int) time.Duration { return times[i] })
		slices.Sort(times)
		for _, p := range []float64{0, 0.01, 0.5, 0.99, 0.999, 0.999999, 1} {
			simtest.Equal(t, "a percentile", ranked.percentile(p), Milliseconds(measure.Percentile(times, p)))
		}
		slices.Reverse(times)
		simtest.Equal(t, "the same times, longest first", slices.Equal(slices.Collect(ranked.longestFirst), times), true)
	}
}
