package host

import "time"

// recentFrames is the lengths of the latest frames.
type recentFrames struct {
	lengths     [16]time.Duration
	count, next int
}

func (r *recentFrames) add(length time.Duration) {
	r.lengths[r.next] = length
	r.count, r.next = min(r.count+1, len(r.lengths)), (r.next+1)%len(r.lengths)
}

func (r *recentFrames) last() time.Duration { return r.before(0) }

// before returns the length that is so many frames before the last.
func (r *recentFrames) before(back int) time.Duration {
	return r.lengths[(r.next+len(r.lengths)-1-back)%len(r.lengths)]
}

func (r *recentFrames) all() []time.Duration { return r.lengths[:r.count] }

// shortest returns the two shortest. One early stamp cannot move the second.
func (r *recentFrames) shortest() (first, second time.Duration) {
	first, second = longestPeriod, longestPeriod
	for _, length := range r.all() {
		first, second = min(first, length), min(second, max(first, length))
	}
	return first, second
}
