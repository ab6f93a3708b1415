package host

import "time"

// changeDetector tells a new frame rate from noise. Noise in a stamp lengthens one frame
// and shortens another. A new rate gives a run of frames that are all long, or all short.
type changeDetector struct {
	noise time.Duration // the mean size of a frame's difference from the period
	peak  time.Duration // the largest lately
	seen  int           // frames in noise
	run   run
}

// run is consecutive frames on one side of the period.
type run struct {
	long         bool
	frames       int
	sum, largest time.Duration // of the sizes of their differences
}

const (
	noiseMemory = 64
	peakMemory  = 128
	longestRun  = 32
	// shortestPeriod tells a fast display from stamps that repeat.
	shortestPeriod = 500 * time.Microsecond
)

// isUsual reports whether frames are often that far from the period.
func (c *changeDetector) isUsual(off, period time.Duration, hitch bool) bool {
	if hitch {
		return off < 4*c.noise
	}
	return off.Abs() <= 12*c.noise+period/8
}

// add returns the new period and the number of frames that show it, or no frames.
func (c *changeDetector) add(delta, period time.Duration) (time.Duration, int) {
	r, long, size := &c.run, delta > period, (delta - period).Abs()
	// Frames of very different sizes do not show one rate.
	if long != r.long || size < r.largest/8 || size > 4*r.largest || r.frames == longestRun {
		c.endRun(period)
	}
	*r = run{long, r.frames + 1, r.sum + size, max(r.largest, size)}

	// The largest is left out, since one missed refresh is no change of rate.
	if r.sum-r.largest <= max(8*c.noise, c.peak+c.peak/4, period/8) {
		return 0, 0
	}
	frames, off := r.frames, r.sum/time.Duration(r.frames)
	if frames == 2 { // the first may have been partly at each rate
		off = size
	}
	if !long {
		off = -off
	}
	if period+off < shortestPeriod {
		return 0, 0
	}
	*r = run{}
	return period + off, frames
}

// endRun counts a run that showed no change as noise.
func (c *changeDetector) endRun(period time.Duration) {
	if r := c.run; r.frames > 0 {
		frames := time.Duration(r.frames)
		c.seen = min(c.seen+r.frames, noiseMemory)
		c.noise += (r.sum - c.noise*frames) / time.Duration(c.seen)
		c.peak = max(c.peak-c.peak*frames/peakMemory, min(r.largest, 2*period))
	}
	c.run = run{}
}
