package measure_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

type figures struct {
	count             int64
	mean, least, most time.Duration
}

func figuresOf(h *measure.Histogram) figures { return figures{h.Count(), h.Mean(), h.Min(), h.Max()} }

func TestPercentilesAreRoundedUpButNotPastTheLongestTime(t *testing.T) {
	h := measure.NewHistogram(1, time.Minute)
	for i := range time.Duration(100) {
		h.Add((i + 1) * ms)
	}
	simtest.Equal(t, "figures", figuresOf(&h), figures{100, 50500 * time.Microsecond, ms, 100 * ms})
	simtest.Near(t, "median", h.Percentile(50), 50*ms+25*time.Microsecond, 25*time.Microsecond)
	simtest.Equal(t, "top", h.Percentile(100), 100*ms)
}

func TestTimesOutsideTheRangeAreCounted(t *testing.T) {
	h := measure.NewHistogram(1, time.Second)
	h.Add(-ms)
	h.Add(time.Hour)
	simtest.Equal(t, "figures", figuresOf(&h), figures{2, time.Hour / 2, 0, time.Hour})
	simtest.Near(t, "top", h.Percentile(100), time.Second, ms)
}

func TestMergeAndReset(t *testing.T) {
	a, b := measure.NewHistogram(1, time.Second), measure.NewHistogram(1, time.Second)
	a.AddMean(11, 3)
	b.Add(9)
	b.Merge(&a)
	simtest.Equal(t, "merged", figuresOf(&b), figures{4, 5, 3, 9})
	b.Reset()
	simtest.Equal(t, "empty", figuresOf(&b), figures{})
	simtest.Equal(t, "empty median", b.Percentile(50), 0)
	b.Add(7)
	simtest.Equal(t, "used again", figuresOf(&b), figures{1, 7, 7, 7})
}

// Times of every size go into two histograms, which are then merged.
func TestPercentilesAreWithinTheStatedErrorOfTheExactOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		finest := time.Duration(rapid.Int64Range(1, 1000).Draw(t, "finest"))
		longest := time.Duration(rapid.Int64Range(2000, int64(time.Hour)).Draw(t, "longest"))
		halves := [2]measure.Histogram{measure.NewHistogram(finest, longest), measure.NewHistogram(finest, longest)}
		halves[0].Add(time.Duration(rapid.Int64().Draw(t, "before the reset")))
		halves[0].Reset()
		var exact []time.Duration
		for i, each := range rapid.SliceOfN(rapid.Int64Range(0, 2*int64(longest)), 1, 200).Draw(t, "times") {
			count := rapid.IntRange(1, 20).Draw(t, "count")
			halves[i%2].AddMean(time.Duration(each*int64(count)), int64(count))
			exact = append(exact, slices.Repeat([]time.Duration{min(time.Duration(each), longest)}, count)...)
		}
		halves[0].Merge(&halves[1])
		slices.Sort(exact)
		for _, permille := range []int{0, 500, 950, 990, 999, 1000, rapid.IntRange(0, 1000).Draw(t, "permille")} {
			want := exact[max((permille*len(exact)+999)/1000, 1)-1]
			if got := halves[0].Percentile(float64(permille) / 10); got < want || got-want > max(want/1000, finest) {
				t.Fatalf("percentile %v of %d times is %d ns, want %d", float64(permille)/10, len(exact), got, want)
			}
		}
	})
}

func TestHistogramAllocatesOnlyWhenMade(t *testing.T) {
	a, b := measure.NewHistogram(1, time.Minute), measure.NewHistogram(1, time.Minute)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() {
		a.Add(ms)
		b.Merge(&a)
		b.Percentile(99)
		b.Reset()
	}), 0)
}

func BenchmarkHistogram(b *testing.B) {
	h, sum := measure.NewHistogram(128, time.Minute), measure.NewHistogram(128, time.Minute)
	b.Run("Add", func(b *testing.B) {
		for i := range b.N {
			h.Add(10*ms + time.Duration(i&1023)*10*time.Microsecond)
		}
	})
	b.Run("Summarise", func(b *testing.B) {
		for b.Loop() {
			sum.Reset()
			sum.Merge(&h)
			sum.Percentile(99)
		}
	})
}
