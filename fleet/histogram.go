package fleet

import (
	"math/bits"
	"sync"
	"time"
)

// Histogram counts times.
type Histogram struct {
	// Buckets are cumulative. Their bounds double from about 4 µs to about a second.
	Buckets []Bucket
	// Count includes the times beyond every bound, and Seconds is the sum of all.
	Count   int64
	Seconds float64
}

// Bucket is the number of times that were within a bound.
type Bucket struct {
	Within time.Duration
	Count  int64
}

const firstBoundBits, bounds = 12, 19

// times is what a Histogram is drawn up from.
type times struct {
	counts [bounds + 1]int64 // the last is beyond every bound
	sum    float64           // nanoseconds
}

func (t *times) add(d time.Duration) {
	d = max(d, 0)
	t.counts[min(bits.Len64(uint64(max(d-1, 0))>>firstBoundBits), bounds)]++
	t.sum += float64(d)
}

// addTiny takes the mean cost in place of a tick that was not timed by itself.
func (t *times) addTiny(cost float32) {
	t.counts[0]++
	t.sum += float64(cost)
}

func (t *times) histogram() Histogram {
	h := Histogram{Seconds: t.sum / float64(time.Second)}
	for i, count := range t.counts {
		h.Count += count
		if i < bounds {
			h.Buckets = append(h.Buckets, Bucket{1 << (firstBoundBits + i), h.Count})
		}
	}
	return h
}

// sharedTimes is for a worker that does not hold the fleet's lock.
type sharedTimes struct {
	mu    sync.Mutex
	times times
}

func (s *sharedTimes) add(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.times.add(d)
}

func (s *sharedTimes) histogram() Histogram {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.times.histogram()
}
