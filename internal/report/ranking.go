package report

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// ranking gives exact percentiles. One sorted slice of a long log would be larger than the log's
// stream, so the times are sorted a block at a time. Sorted neighbours pack into a few bits each.
type ranking struct {
	blocks []*timeline.Column[time.Duration] // each is sorted, and none is empty
	count  int
}

const rankingBlock = 1 << 17

// rank ranks the times of count frames, apart from those that are Missing.
func rank(count int, timeOf func(i int) time.Duration) (r ranking) {
	times, spare := make([]time.Duration, 0, min(count, rankingBlock)), make([]time.Duration, min(count, rankingBlock))
	for i := range count {
		if t := timeOf(i); t != timeline.Missing {
			times = append(times, t)
		}
		if len(times) == rankingBlock || i == count-1 && len(times) > 0 {
			block := new(timeline.Column[time.Duration])
			for _, t := range radixSort(times, spare) {
				block.Add(t)
			}
			r.blocks, r.count, times = append(r.blocks, block), r.count+len(times), times[:0]
		}
	}
	return r
}

// radixSort returns times in order, in its own storage or in spare's. It is several times as fast as slices.Sort.
func radixSort(times, spare []time.Duration) []time.Duration {
	spare = spare[:len(times)]
	for longest, shift := slices.Max(times), 0; longest>>shift > 0; shift += 8 {
		var places [257]int // where the next time with each digit goes
		for _, t := range times {
			places[1+int(uint8(t>>shift))]++
		}
		for digit := range 256 {
			places[digit+1] += places[digit]
		}
		for _, t := range times {
			spare[places[uint8(t>>shift)]] = t
			places[uint8(t>>shift)]++
		}
		times, spare = spare, times
	}
	return times
}

// at returns the time that would be at an index if all were sorted. It is found by bisection.
func (r ranking) at(index int) time.Duration {
	if len(r.blocks) == 1 {
		return r.blocks[0].At(index)
	}
	low, high := time.Duration(math.MaxInt64), time.Duration(0)
	for _, block := range r.blocks {
		low, high = min(low, block.At(0)), max(high, block.At(block.Len()-1))
	}
	for low < high {
		middle, upToMiddle := low+(high-low)/2, 0
		for _, block := range r.blocks {
			upToMiddle += sort.Search(block.Len(), func(i int) bool { return block.At(i) > middle })
		}
		if upToMiddle > index {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// percentile is unknown if there are no times.
func (r ranking) percentile(p float64) Figure {
	if r.count == 0 {
		return Unknown()
	}
	below, fraction := math.Modf(p * float64(r.count-1))
	neighbours := []time.Duration{r.at(int(below)), r.at(min(int(below)+1, r.count-1))}
	return Milliseconds(measure.Percentile(neighbours, fraction))
}

// longestFirst ranges over the times from the longest down.
func (r ranking) longestFirst(yield func(time.Duration) bool) {
	taken := make([]int, len(r.blocks))
	for range r.count {
		from, longest := 0, time.Duration(-1)
		for i, block := range r.blocks {
			if left := block.Len() - taken[i]; left > 0 && block.At(left-1) > longest {
				from, longest = i, block.At(left-1)
			}
		}
		taken[from]++
		if !yield(longest) {
			return
		}
	}
}
