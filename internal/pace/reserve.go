package pace

import "time"

// reserve learns the time from the end of a frame's work until it can be shown. Only a miss shows
// that time. So a miss adds far more than is likely to be needed, and the excess then falls until
// it is gone or a frame misses again. A rise of any size costs about two misses.
type reserve struct {
	learnt time.Duration // beyond leastReserve
	excess time.Duration

	rises int // so far
	calm  int // frames since the last miss

	sinceTest time.Duration // or since the last miss
	tests     int           // since the last new trouble
}

const (
	// leastReserve also keeps a swap waiting for long enough that it is known to have waited.
	leastReserve = 1200 * time.Microsecond
	// margin is kept above a reserve that has proved too short.
	margin = 900 * time.Microsecond
	// Misses that are at most inARow frames apart have one cause.
	inARow = 3
	// The GPU may have become faster, so now and then try a shorter reserve. A failed try drops a frame, so try
	// sooner the more lag there is to win: after testAfter, divided by the square of the milliseconds at stake.
	// Each try makes the next wait four times as long, up to mostTests times.
	testAfter = 30 * time.Minute
	mostTests = 4
	// A miss after so long a calm is new trouble, and no result of the last try.
	forgiveTests = time.Minute
)

func (r *reserve) length() time.Duration { return leastReserve + r.learnt + r.excess }

// tooShort reports whether a frame's work left it less time than the GPU is known to need.
func (r *reserve) tooShort(left time.Duration) bool { return left < leastReserve+r.learnt-margin/8 }

// made notes a frame of this length that was shown on time.
func (r *reserve) made(interval time.Duration) {
	r.calm++
	r.sinceTest = min(r.sinceTest+interval, 24*time.Hour)
	r.fall()
	if atStake := r.learnt / time.Millisecond; r.sinceTest*atStake*atStake > testAfter<<(2*r.tests) {
		r.learnt, r.excess = 0, r.learnt+r.excess
		r.sinceTest, r.tests = 0, min(r.tests+1, mostTests)
	}
}

func (r *reserve) fall() { r.excess = max(r.excess-r.excess/128-12*time.Microsecond, 0) }

// missed notes a frame that was late, although its work left it so long. The reserve may rise to most.
func (r *reserve) missed(left, period, most time.Duration) {
	needed, had := left+margin-leastReserve, r.learnt+r.excess
	switch {
	case r.tooShort(left): // its own work explains it, but a new scene may have more for the GPU too
		r.excess = max(r.excess, period/3)
	case r.excess == 0:
		r.learnt, r.excess = needed, period/4
		if r.sinceTest > forgiveTests {
			r.tests = 0
		}
	case r.calm <= inARow && needed >= had:
		r.excess = 2*r.excess + margin
	case r.calm > inARow:
		r.learnt, r.excess = needed, max(had-needed, 0)
	}
	room := max(most-leastReserve, 0)
	r.learnt = min(r.learnt, room)
	r.excess = min(r.excess, room-r.learnt)
	r.rises, r.calm, r.sinceTest = r.rises+1, 0, 0
}
