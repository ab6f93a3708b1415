package measure_test

import (
	"testing"
	"time"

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
