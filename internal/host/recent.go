package host

import (
	"time"

	"github.com/takt/takt/internal/ring"
)

// recentFrames is the lengths of the latest frames.
type recentFrames struct {
	lengths     [16]time.Duration
	window      ring.Window
	count, next int
}

func (r *recentFrames) add(length time.Duration) {
	if r.count == 0 {
		r.window = ring.NewWindow(len(r.lengths))
	}
	r.window.Add(length)
	r.lengths[r.next], r.next, r.count = length, (r.next+1)%len(r.lengths), len(r.sorted())
}

func (r *recentFrames) last() time.Duration { return r.before(0) }

// before returns the length that is so many frames before the last.
func (r *recentFrames) before(back int) time.Duration {
	return r.lengths[(r.next+len(r.lengths)-1-back)%len(r.lengths)]
}

func (r *recentFrames) sorted() []time.Duration { return r.window.Sorted() }

// shortest returns the two shortest. One early stamp cannot move the second.
func (r *recentFrames) shortest() (first, second time.Duration) {
	first, second = min(r.sorted()[0], longestPeriod), longestPeriod
	if r.count > 1 {
		second = min(r.sorted()[1], longestPeriod)
	}
	return first, second
}
