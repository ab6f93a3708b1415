package pace

import "time"

// reserve learns how long the GPU and the compositor need, from the end of a frame's work until it can be shown.
//
// The loop cannot measure that time. It only finds out that a reserve was too short, when a frame misses its refresh.
// Raising the reserve in small steps would cost a miss for each step. So a miss adds a large excess, which then decays
// until it is gone or a frame misses again. A rise of any size costs about two misses.
type reserve struct {
	learnt time.Duration // what the misses have shown to be needed, beyond leastReserve
	excess time.Duration // added by a miss, and decaying

	rises           int // how many misses have raised the reserve
	framesSinceMiss int

	sinceTest time.Duration // time since a shorter reserve was last tried, or since the last miss
	tests     int           // tries of a shorter reserve so far
}

const (
	// leastReserve also makes a swap into a queue of one block for longer than waitedForScreen.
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
	// A miss that comes after resetTestsAfter without one is new trouble, and no result of the last try. It resets the
	// count of tries.
	resetTestsAfter = time.Minute
)

func (r *reserve) length() time.Duration { return leastReserve + r.learnt + r.excess }

// tooShort reports whether this slack is less than the GPU is known to need.
func (r *reserve) tooShort(left time.Duration) bool { return left < leastReserve+r.learnt-margin/8 }

// made notes that a frame of this interval was shown at its target.
func (r *reserve) made(interval time.Duration) {
	r.framesSinceMiss++
	r.sinceTest = min(r.sinceTest+interval, 24*time.Hour)
	r.fall()
	if atStake := r.learnt / time.Millisecond; r.sinceTest*atStake*atStake > testAfter<<(2*r.tests) {
		r.learnt, r.excess = 0, r.learnt+r.excess
		r.sinceTest, r.tests = 0, min(r.tests+1, mostTests)
	}
}

// fall decays the excess by one frame's worth.
func (r *reserve) fall() { r.excess = max(r.excess-r.excess/128-12*time.Microsecond, 0) }

// missed notes that a frame missed its target. Left is the slack that the frame had, and most is the limit of the
// reserve.
func (r *reserve) missed(left, period, most time.Duration) {
	needed, had := left+margin-leastReserve, r.learnt+r.excess
	switch {
	case r.tooShort(left): // long work explains the miss, but a new scene may be heavier for the GPU too
		r.excess = max(r.excess, period/3)
	case r.excess == 0: // a first miss
		r.learnt, r.excess = needed, period/4
		if r.sinceTest > resetTestsAfter {
			r.tests = 0
		}
	case r.framesSinceMiss <= inARow && needed >= had: // the misses go on, so the excess is still too small
		r.excess = 2*r.excess + margin
	case r.framesSinceMiss > inARow: // the excess has decayed too far, which shows what is needed
		r.learnt, r.excess = needed, max(had-needed, 0)
	}
	room := max(most-leastReserve, 0)
	r.learnt = min(r.learnt, room)
	r.excess = min(r.excess, room-r.learnt)
	r.rises, r.framesSinceMiss, r.sinceTest = r.rises+1, 0, 0
}
