package host

import (
	"time"
)

// Rate learns how often the host offers a frame. That is the usual time between frames,
// not the mean, so a host that misses every tenth refresh keeps its rate.
type Rate struct {
	recent recentFrames
	mean   time.Duration
	noise  time.Duration // how far it has lately moved a frame's length
	hz     int
	// slowStarts counts the slow frames that were passed over before there was a rate.
	slowStarts int
}

const (
	// A slower host is taken to be stalling. A faster one is not waiting for a display.
	slowestHz, fastestHz = 10, 1000

	// An engine's first frames are often slow. A few that are longer than any display's are passed over.
	longestRefresh, mostSlowStarts = time.Second / 20, 3
)

// Hz returns the rate to the nearest hertz, or 0 if it is not known yet.
func (r *Rate) Hz() int { return r.hz }

// Restart forgets the frames so far, and takes the rate to be hz, which is 0 for unknown.
func (r *Rate) Restart(hz int) {
	*r = Rate{hz: hz}
	if hz > 0 {
		r.mean = time.Second / time.Duration(hz)
		for range 2 { // so that one odd frame is not the median
			r.recent.add(r.mean)
		}
	}
}

// Add learns from a frame that f has just filtered.
func (r *Rate) Add(f *Filter) {
	if r.hz == 0 && f.recent.last() > longestRefresh && r.slowStarts < mostSlowStarts {
		r.slowStarts++
		return
	}
	r.recent.add(f.recent.last())
	interval := r.usual(f)
	switch off := interval - r.mean; {
	case r.noise > r.mean/3 && off.Abs() <= r.noise/4: // so much noise leaves some in the mean of so few frames
		r.mean += off / 32
	case off.Abs() > r.mean/5:
		r.mean = interval
	case off.Abs() > r.mean/20:
		r.mean += off / 4
	default:
		r.mean += off / 16
	}

	// The rate moves only when it is clearly off, so that noise does not change it on every frame.
	interval = min(max(r.mean, time.Second/fastestHz), time.Second/slowestHz)
	hertz := time.Duration(r.hz)
	if (hertz*interval - time.Second).Abs() > max(interval*5/8, time.Second/200) {
		r.hz = int((time.Second + interval/2) / interval)
	}
}

// usual returns the mean of the frames near the median, if most are. Otherwise the
// stamps come in bunches or from a coarse clock, and only their long mean says anything.
func (r *Rate) usual(f *Filter) time.Duration {
	sorted := r.recent.sorted()
	median := sorted[(r.recent.count-1)/2]
	// A missed refresh makes no frame short, so the short ones show the noise. It makes as many long.
	r.noise -= r.noise / noiseMemory
	if median > fastRefresh {
		r.noise = 0
	} else if short := median - sorted[0]; 2*short <= mostNoise { // more is a change of rate
		r.noise = max(r.noise, 2*short)
	}
	reach := max(median/2, r.noise+r.noise/4)
	var sum, near time.Duration
	for _, length := range sorted {
		if (length - median).Abs() <= reach {
			sum, near = sum+length, near+1
		}
	}
	if median < f.predictors.mean()/8 && f.grain > 0 || 8*int(near) < 5*r.recent.count {
		return f.predictors.mean()
	}

	return sum / near
}
