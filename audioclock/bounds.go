package audioclock

import "math"

// bounds is the range of positions that agree with every poll so far.
//
// When the device's steps and the polls keep time with each other, each poll has the same error as the last. The
// Kalman filter in [device] takes the polls for independent, and learns a false drift. Hard bounds have no such
// fault, so the filter's estimate is clamped to them. The drift is unknown, so one range is kept for each of 41
// possible drifts.
//
// Positions are in seconds above the latest report.
type bounds struct {
	byDrift [2*driftsEachWay + 1]span
	all     span // covers those of byDrift that are not empty
}

// span is empty if low is above high.
type span struct{ low, high float64 }

const (
	driftsEachWay, driftSpacing = 20, 50e-6
	// leastLeeway is how far the estimate may always stray from the bounds' edges. Jitter can make very narrow
	// bounds wrong.
	leastLeeway = 2e-3
)

func (b *bounds) start(low, high float64) {
	b.all = span{low, high}
	for i := range b.byDrift {
		b.byDrift[i] = b.all
	}
}

// narrow adds a poll, which came elapsed after the last and found the position further on by sound. The true
// position is at most width above the poll.
func (b *bounds) narrow(sound, elapsed, width float64) {
	b.all = span{math.Inf(1), math.Inf(-1)}
	for i := range b.byDrift {
		s := &b.byDrift[i]
		moved, spread := elapsed*(1+float64(i-driftsEachWay)*driftSpacing)-sound, math.Abs(elapsed)*driftSpacing/2
		s.low, s.high = max(s.low+moved-spread, 0), min(s.high+moved+spread, width)
		if s.low <= s.high {
			b.all = span{min(b.all.low, s.low), max(b.all.high, s.high)}
		}
	}
}

func (b *bounds) shift(by float64) {
	b.all = span{b.all.low + by, b.all.high + by}
	for i, s := range b.byDrift {
		b.byDrift[i] = span{s.low + by, s.high + by}
	}
}

// hold reports whether any line agrees with all the polls. None does after an underrun, or with much jitter.
func (b *bounds) hold() bool { return b.all.low <= b.all.high }

// clamp moves an estimate to where its greatest possible error is small.
func (b *bounds) clamp(above float64) float64 {
	leeway := max((b.all.high-b.all.low)/2, leastLeeway)
	return min(max(above, b.all.high-leeway), b.all.low+leeway)
}
