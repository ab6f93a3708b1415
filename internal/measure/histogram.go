package measure

import (
	"math"
	"math/bits"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Each doubling of time is divided into 1<<precisionBits equal buckets, so a bucket is
// narrower than 0.1% of any time in it.
const precisionBits = 10

// Histogram counts times in fixed memory, in log-linear buckets. Only its percentiles are
// rounded. Every figure of an empty one is zero.
type Histogram struct {
	counts           []int64
	unitBits         int // the narrowest buckets are 1<<unitBits ns wide
	longest          time.Duration
	count            int64
	sum, least, most time.Duration
}

// NewHistogram returns a histogram whose percentiles up to longest are high by at most
// 0.1% or finest. Both times must be positive.
func NewHistogram(finest, longest time.Duration) Histogram {
	h := Histogram{unitBits: bits.Len64(uint64(finest)) - 1, longest: longest, least: math.MaxInt64}
	h.counts = make([]int64, h.bucketOf(longest)+1)
	return h
}

// bucketOf works like a float: the exponent picks the doubling, and the leading bits the bucket in it.
func (h *Histogram) bucketOf(t time.Duration) int {
	units := uint64(min(t, h.longest)) >> h.unitBits
	exponent := bits.Len64(units >> (precisionBits + 1))
	return exponent<<precisionBits + int(units>>exponent)
}

// topOf returns the longest time in a bucket.
func (h *Histogram) topOf(bucket int) time.Duration {
	exponent := max(bucket>>precisionBits-1, 0)
	leadingBits := time.Duration(bucket - exponent<<precisionBits)
	return (leadingBits+1)<<(exponent+h.unitBits) - 1
}

// used returns the buckets from the shortest time's to the longest's, and the index of the first.
// Most histograms use a small part of their range.
func (h *Histogram) used() (first int, counts []int64) {
	first = h.bucketOf(h.Min())
	return first, h.counts[first : h.bucketOf(h.most)+1]
}

// Add records one time. A negative one counts as zero.
func (h *Histogram) Add(t time.Duration) { h.add(max(t, 0), max(t, 0), 1) }

// AddMean records count times that come to sum, each at their mean. The count
// must be positive, and the sum must not be negative.
func (h *Histogram) AddMean(sum time.Duration, count int64) {
	h.add(sum/time.Duration(count), sum, count)
}

func (h *Histogram) add(each, sum time.Duration, count int64) {
	h.counts[h.bucketOf(each)] += count
	h.count += count
	h.sum, h.least, h.most = wide.Add(h.sum, sum), min(h.least, each), max(h.most, each)
}

// Merge adds the times of a histogram with the same range.
func (h *Histogram) Merge(other *Histogram) {
	first, counts := other.used()
	for i, count := range counts {
		h.counts[first+i] += count
	}
	h.count += other.count
	h.sum, h.least, h.most = wide.Add(h.sum, other.sum), min(h.least, other.least), max(h.most, other.most)
}

// Reset empties the histogram without allocating.
func (h *Histogram) Reset() {
	_, counts := h.used()
	clear(counts)
	h.count, h.sum, h.least, h.most = 0, 0, math.MaxInt64, 0
}

// Count returns the number of times recorded.
func (h *Histogram) Count() int64 { return h.count }

// Mean returns the mean time.
func (h *Histogram) Mean() time.Duration { return h.sum / time.Duration(max(h.count, 1)) }

// Min returns the shortest time.
func (h *Histogram) Min() time.Duration { return min(h.least, h.most) }

// Max returns the longest time, even one beyond the range.
func (h *Histogram) Max() time.Duration { return h.most }

// Percentile returns the time at the nearest rank to percent, and never more than
// Max. A time beyond the range is given as the end of the range.
func (h *Histogram) Percentile(percent float64) time.Duration {
	// 99.9 is not exact in a float, so a rank that is a whole number can come out just above it.
	const belowRoundingError = 1 - 1e-14
	rank := int64(math.Ceil(percent / 100 * float64(h.count) * belowRoundingError))
	first, counts := h.used()
	for i, count := range counts {
		if rank -= count; rank <= 0 {
			return min(h.topOf(first+i), h.most)
		}
	}
	return h.most
}
