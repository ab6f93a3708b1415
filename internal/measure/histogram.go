package measure

import (
	"math"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/takt/takt/internal/wide"
)

const significantDigits = 3

// Histogram counts times in fixed memory. Only its percentiles are rounded.
// Every figure of an empty one is zero.
type Histogram struct {
	buckets          *hdrhistogram.Histogram
	longest          time.Duration
	sum, least, most time.Duration
}

// NewHistogram returns a histogram whose percentiles up to longest are high by at most
// 0.1% or finest.
func NewHistogram(finest, longest time.Duration) Histogram {
	return Histogram{buckets: hdrhistogram.New(int64(finest), int64(longest), significantDigits), longest: longest, least: math.MaxInt64}
}

// Add records one time. A negative one counts as zero.
func (h *Histogram) Add(t time.Duration) { h.add(max(t, 0), max(t, 0), 1) }

// AddMean records count times that come to sum, each at their mean. The count
// must be positive, and the sum must not be negative.
func (h *Histogram) AddMean(sum time.Duration, count int64) {
	h.add(sum/time.Duration(count), sum, count)
}

func (h *Histogram) add(each, sum time.Duration, count int64) {
	_ = h.buckets.RecordValues(int64(min(each, h.longest)), count) // fails only out of range
	h.sum, h.least, h.most = wide.Add(h.sum, sum), min(h.least, each), max(h.most, each)
}

// Merge adds the times of a histogram with the same range.
func (h *Histogram) Merge(other *Histogram) {
	h.buckets.Merge(other.buckets)
	h.sum, h.least, h.most = wide.Add(h.sum, other.sum), min(h.least, other.least), max(h.most, other.most)
}

// Reset empties the histogram without allocating.
func (h *Histogram) Reset() {
	h.buckets.Reset()
	h.sum, h.least, h.most = 0, math.MaxInt64, 0
}

// Count returns the number of times recorded.
func (h *Histogram) Count() int64 { return h.buckets.TotalCount() }

// Mean returns the mean time.
func (h *Histogram) Mean() time.Duration { return h.sum / time.Duration(max(h.Count(), 1)) }

// Min returns the shortest time.
func (h *Histogram) Min() time.Duration { return min(h.least, h.most) }

// Max returns the longest time, even one beyond the range.
func (h *Histogram) Max() time.Duration { return h.most }

// Percentile returns the time at the nearest rank to percent, and never more than
// Max. A time beyond the range is given as the end of the range.
func (h *Histogram) Percentile(percent float64) time.Duration {
	return min(time.Duration(h.buckets.ValueAtPercentile(percent)), h.most)
}
