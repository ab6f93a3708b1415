package engine

import "github.com/takt/takt/internal/wide"

// jitterAbsorber keeps noise in the stamps out of the pattern of ticks.
//
// When frames and ticks nearly divide each other, stamps can sit on the boundary
// of a tick, and noise turns 1, 1, 1, 1 into 0, 2, 0, 2. Rounding only moves
// the boundary. So a tick that the rhythm expects may run a little early, and
// none is ever held back. That makes a band of hysteresis, and because the
// accumulator is charged for the tick in full, it costs no time.
type jitterAbsorber struct {
	lead fraction // how far alpha is ahead of the accumulator
	idle int32    // frames since the last tick
}

const (
	// maxEarly covers ±3 ms of noise at 60 Hz.
	maxEarly = oneTick * 2 / 5
	// nearlyWhole is how far ticks per frame, or frames per tick, may be from a
	// whole number and still make a rhythm.
	nearlyWhole = 20
	// leadDecay is the lead given back on each tick: too slow to see.
	leadDecay = oneTick / 64
	// maxIdle keeps idle × a fraction inside an int64.
	maxIdle = 1000
)

// expects reports whether the rhythm calls for one more tick than the due ones.
// The next tick is short of due by shortfall, and a frame is worth gameDelta.
func (j *jitterAbsorber) expects(due int64, shortfall fraction, gameDelta int64, rate Rate) bool {
	whole, part := wide.MulAddDiv(gameDelta, rate.ticks, 0, rate.nanos)
	rest := fractionOf(part, rate)
	if rest > oneTick*3/4 {
		whole, rest = whole+1, rest-oneTick
	}
	if whole > 0 {
		return due == whole-1 && max(rest, -rest) < oneTick/nearlyWhole
	}
	off := fraction(j.idle+1)*rest - oneTick
	return due == 0 && shortfall <= rest*2/5 && max(off, -off) < rest*2/nearlyWhole
}

// alpha returns the alpha to show after a frame that ran count ticks. When a tick
// runs early, alpha leads the accumulator; it eases back so that motion stays even.
func (j *jitterAbsorber) alpha(count, whole int64, part fraction) fraction {
	j.idle = min(j.idle+1, maxIdle)
	if count > 0 {
		j.idle, j.lead = 0, max(j.lead-leadDecay, 0)
	}
	if whole < 0 {
		j.lead = oneTick - part
		return 0
	}
	return min(part+j.lead, oneTick-1)
}
