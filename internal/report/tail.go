package report

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
)

// tail finds a high percentile of a known number of times. Sorting millions of them
// would cost more than all the rest, so it keeps only those that can be above the percentile.
type tail struct {
	rank    float64 // counted down from the longest, which is 0
	longest []time.Duration
	floor   time.Duration // enough times are known to be this long
}

func newTail(count int, share float64) *tail {
	return &tail{rank: (1 - share) * float64(count-1), floor: -1}
}

func (t *tail) add(length time.Duration) {
	if length <= t.floor {
		return
	}
	t.longest = append(t.longest, length)
	if needed := int(math.Ceil(t.rank)) + 1; len(t.longest) > 2*needed {
		slices.Sort(t.longest)
		t.longest = slices.Delete(t.longest, 0, len(t.longest)-needed)
		t.floor = t.longest[0]
	}
}

func (t *tail) percentile() Figure {
	slices.Sort(t.longest)
	return Milliseconds(measure.Percentile(t.longest, 1-t.rank/float64(max(len(t.longest)-1, 1))))
}
