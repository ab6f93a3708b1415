package engine

import (
	"math/bits"
	"time"
)

// hostRate learns how often the host offers a frame. The motion filter's mean would be wrong for that: a host that
// misses every tenth refresh has a longer mean, but the same rate. So hostRate takes the mean of only those recent
// frames that are near their median.
type hostRate struct {
	hz       int // zero until learnt
	interval time.Duration
	noise    time.Duration // how far noise has lately moved a frame's length
	ignored  uint16        // a bit for each of the recentFrames that was slow through no fault of the display
}

const (
	// A slower host is taken to be stalling. A faster one is not waiting for a display.
	slowestHz, fastestHz = 10, 1000
	// An engine's first frames are often slow. Up to mostSlowStarts of them are ignored, if no display is that slow.
	mostSlowStarts = 3
	// rateProof is how long a new rate must last, unless it fills the window sooner.
	rateProof = 150 * time.Millisecond
)

// add learns from the frame that m has just filtered, unless the game's own work overran. It reports whether it learnt.
func (r *hostRate) add(m *motionFilter, overran bool) bool {
	r.ignored <<= 1
	if overran || r.hz == 0 && m.period.last > slowestDisplay && m.period.seen <= mostSlowStarts {
		r.ignored |= 1
		return false
	}
	// A change of rate empties the window. Two missed refreshes in a row look like a change, so wait to see it last.
	sorted := m.recent.Sorted()
	frames := time.Duration(len(sorted))
	unproven := frames < min(m.period.seen, recentFrames) && frames*m.period.mean() < rateProof
	r.ignored &= 1<<frames - 1
	sorted = sorted[:len(sorted)-bits.OnesCount16(r.ignored)]
	if r.hz > 0 && (unproven || len(sorted) < 3) { // of fewer, one odd frame would be the median
		return false
	}
	// The mean of so few frames keeps some noise, so only a difference beyond that is followed quickly.
	slack := r.noise / 8
	if r.noise > r.interval/2 {
		slack = r.noise / 3
	}
	switch off := r.usual(sorted, m) - r.interval; {
	case off.Abs() > slack+r.interval/8:
		r.interval += off
	case off.Abs() > slack+r.interval/64:
		r.interval += off / 4
	default: // over an eighth of a second, or more
		r.interval += off / time.Duration(max(r.hz/8, recentFrames))
	}

	// The rate moves only when it is clearly off, so that noise does not change it on every frame.
	interval := min(max(r.interval, time.Second/fastestHz), time.Second/slowestHz)
	if (time.Duration(r.hz)*interval - time.Second).Abs() > max(interval*5/8, time.Second/200) {
		r.hz = int((time.Second + interval/2) / interval)
	}
	return true
}

// usual returns the length of an ordinary frame: the mean of the frames near the median. If too few are near, the
// stamps come in bunches or from a coarse clock, and it returns the filter's long-term mean.
func (r *hostRate) usual(sorted []time.Duration, m *motionFilter) time.Duration {
	median := sorted[(len(sorted)-1)/2]
	// A missed refresh makes no frame short, so the short frames show the noise.
	r.noise -= r.noise / 64
	if short := median - sorted[0]; 2*short <= mostStampNoise { // more is a change of rate
		r.noise = max(r.noise, 2*short)
	}
	reach := max(median/8, r.noise+r.noise/4)
	near := sorted
	for near[0] < median-reach {
		near = near[1:]
	}
	for near[len(near)-1] > median+reach {
		near = near[:len(near)-1]
	}
	if mean := m.period.mean(); median < mean/8 && m.resolution > 0 || 8*len(near) < 5*len(sorted) {
		return mean
	}
	var sum time.Duration
	for _, length := range near {
		sum += length
	}
	return sum / time.Duration(len(near))
}
