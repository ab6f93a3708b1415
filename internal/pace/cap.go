package pace

import "time"

// evenCap keeps a cap under PaceHost in step with a display that it is a whole fraction of. The
// cap's own grid drifts against the refreshes, and while frames end near one, they are held unevenly.
//
// A swap that waits ends at a refresh, and a report names one. The time from a frame's deadline until then
// is the grid's phase. It is held where it is. If it leaps by a refresh, it is held halfway between the two.
type evenCap struct {
	phase, held time.Duration // the last frame's, and the one to hold; zero if there is none
	work        time.Duration // the last frame's
	refresh     time.Duration // the last leap
	unrest      time.Duration // the mean change of phase, apart from whole leaps
}

const (
	// leastLeap is more than a host's noise, and less than a refresh at 240 Hz.
	leastLeap = 3 * time.Millisecond
	// With more unrest than this, the cap is no whole fraction.
	mostUnrest = 750 * time.Microsecond
	// mostCapShift is the most that the grid moves in a frame, as a divisor of its interval.
	mostCapShift = 400
)

// shift learns from a frame that waited for the cap and was then held until a refresh. It returns how far to move the grid.
func (c *evenCap) shift(f *flight, refreshedAt time.Duration) time.Duration {
	phase, work := refreshedAt-f.plan.Deadline, f.workEnd-f.start
	if phase > 2*f.plan.Interval {
		return 0
	}
	if c.held == 0 {
		*c = evenCap{phase: phase, held: phase, work: work, unrest: mostUnrest}
		return 0
	}
	change := phase - c.phase
	leapt := change.Abs() >= leastLeap
	if leapt && (work-c.work).Abs() < change.Abs() { // or it was a hitch
		c.refresh, c.held = change.Abs(), (phase+c.phase)/2
	}
	if !leapt {
		c.unrest += (change.Abs() - c.unrest) / 16
	}
	c.phase, c.work = phase, work
	off := phase - c.held
	if c.unrest >= mostUnrest || c.refresh > 0 && off.Abs() > c.refresh*3/4 || c.refresh == 0 && leapt {
		return 0
	}
	most := f.plan.Interval / mostCapShift
	return min(max(off/16, -most), most)
}
