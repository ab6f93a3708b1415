package pace

import "time"

// evenCap keeps a frame cap under PaceHost in step with the display, when the cap is nearly a whole fraction of the
// display's rate.
//
// A cap of 60 on 119.88 Hz drifts against the refreshes. While frames end close to a refresh, noise decides which
// refresh shows them, and the picture judders. So evenCap moves the cap's grid a little on each frame, to hold the
// phase: the time from a frame's deadline to the refresh that shows the frame. If the phase leaps by a whole refresh,
// the frames were ending close to one. The phase is then held halfway between the two values, as far as possible from a
// refresh.
//
// The cap gives the period, so evenCap needs no estimate of it.
type evenCap struct {
	phase, held time.Duration // the last frame's phase, and the phase to hold; zero before the first frame
	work        time.Duration // the last frame's work
	lastLeap    time.Duration // the size of the last leap; zero before the first
	wander      time.Duration // the mean change of phase, apart from whole leaps
}

const (
	// leastLeap is more than a host's noise, and less than a refresh at 240 Hz.
	leastLeap = 3 * time.Millisecond
	// With a phase that wanders more than this, the cap is no whole fraction.
	mostWander = 750 * time.Microsecond
	// The grid moves by at most 1/mostCapShift of its interval in a frame, which is 0.25%.
	mostCapShift = 400
)

// shift learns from a frame that waited first for the cap and then for a refresh. It returns how far to move the cap's
// grid.
func (c *evenCap) shift(f *flight, refreshedAt time.Duration) time.Duration {
	phase, work := refreshedAt-f.plan.Deadline, f.workEnd-f.start
	if phase > 2*f.plan.Interval {
		return 0
	}
	if c.held == 0 {
		*c = evenCap{phase: phase, held: phase, work: work, wander: mostWander}
		return 0
	}
	change := phase - c.phase
	leapt := change.Abs() >= leastLeap
	if leapt && (work-c.work).Abs() < change.Abs() { // a leap that the work explains is a hitch
		c.lastLeap, c.held = change.Abs(), (phase+c.phase)/2
	}
	if !leapt {
		c.wander += (change.Abs() - c.wander) / 16
	}
	c.phase, c.work = phase, work
	off := phase - c.held
	if c.wander >= mostWander || c.lastLeap > 0 && off.Abs() > c.lastLeap*3/4 || c.lastLeap == 0 && leapt {
		return 0
	}
	most := f.plan.Interval / mostCapShift
	return min(max(off/16, -most), most)
}
