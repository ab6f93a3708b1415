package host

import (
	"math"
	"time"

	"github.com/takt/takt/internal/percentile"
)

// recentFrames is the lengths of the latest frames.
type recentFrames struct {
	lengths     [16]time.Duration
	rising      [16]time.Duration // the same, sorted
	count, next int
}

func (r *recentFrames) add(length time.Duration) {
	oldest := r.lengths[r.next]
	if r.count < len(r.lengths) {
		oldest, r.rising[r.count] = math.MaxInt64, math.MaxInt64
		r.count++
	}
	if length != oldest {
		percentile.Replace(r.sorted(), oldest, length)
	}
	r.lengths[r.next], r.next = length, (r.next+1)%len(r.lengths)
}

func (r *recentFrames) last() time.Duration { return r.before(0) }

// before returns the length that is so many frames before the last.
func (r *recentFrames) before(back int) time.Duration {
	return r.lengths[(r.next+len(r.lengths)-1-back)%len(r.lengths)]
}

func (r *recentFrames) sorted() []time.Duration { return r.rising[:r.count] }

// shortest returns the two shortest. One early stamp cannot move the second.
func (r *recentFrames) shortest() (first, second time.Duration) {
	first, second = min(r.rising[0], longestPeriod), longestPeriod
	if r.count > 1 {
		second = min(r.rising[1], longestPeriod)
	}
	return first, second
}
