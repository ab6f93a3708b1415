package audioclock

import "time"

// autoLevel chooses how much sound to keep waiting, when [Config.Level] is not set.
//
// No fixed level suits every game: too little underruns, and too much is heard late. The sound that is
// waiting after a write must last until the next write is due, and then until a frame comes to make it.
// Meanwhile the device takes a whole step at once, and may hold one more that it has not reported as
// played. So the level is the sum of those lengths, each as measured, and a margin.
//
// The level rises at once. Noise in those lengths must not reach the game's speed, so the level keeps
// to their recent peak. It falls no faster than Ratio can drain the buffer, so no sound has to be skipped.
type autoLevel struct {
	level                   time.Duration
	writes, frames, reports interval
	movedAt, reportedAt     time.Duration // of the last report that was further on, and of the last of all
	// peak is the highest need in the period that has run for peakAge, and lastPeak that of the period before.
	peak, lastPeak, peakAge time.Duration
}

const (
	// firstLevel lasts until the lengths have been measured.
	firstLevel = 120 * time.Millisecond
	// levelMargin covers noise in the frames' times and error in the position.
	levelMargin = 10 * time.Millisecond
	peakPeriod  = 5 * time.Second
	// levelFall is a share of real time. It leaves a fifth of maxCorrection for the device's drift.
	levelFall = 0.004
)

// current returns the level. A device whose step is longer than firstLevel allows for would
// never get enough sound to start. So until the step is known, the level grows while the device stands still.
func (a *autoLevel) current() time.Duration {
	if a.reports.usual() > 0 {
		return a.level
	}
	return a.level + min(max(a.reportedAt-a.movedAt, 0), longestStep)
}

// report takes in the device's position at a time.
func (a *autoLevel) report(played, at time.Duration) {
	if !a.reports.started || played != a.reports.last {
		a.movedAt = at
	}
	a.reportedAt = at
	a.reports.add(played)
}

// write takes in a write that was due at a time, and chooses the level again.
func (a *autoLevel) write(at time.Duration, d *device) {
	elapsed := a.writes.add(at)
	a.frames.add(d.askedAt) // the writes of one frame all see the same report
	step := a.reports.usual()
	if d.polled() { // one poll may see several steps
		step = time.Duration(d.polling.step * 1e9)
	}
	needed := a.writes.usual() + a.frames.usual() + 2*step + levelMargin
	if a.peakAge += elapsed; a.peakAge > peakPeriod {
		a.peak, a.lastPeak, a.peakAge = 0, a.peak, 0
	}
	a.peak = max(a.peak, needed)
	a.level = max(a.peak, a.lastPeak, a.level-time.Duration(levelFall*float64(elapsed)))
}

// interval measures the usual distance between the values of a rising series.
type interval struct {
	started bool
	last    time.Duration
	gaps    [3]time.Duration
}

// longestInterval allows for one frame a second. A longer gap is a pause or a seek.
const longestInterval = 1100 * time.Millisecond

// add returns the gap from the last value, or 0 if the gap does not count.
func (i *interval) add(value time.Duration) time.Duration {
	gap, started := value-i.last, i.started
	i.last, i.started = value, true
	if !started || gap <= 0 || gap > longestInterval {
		return 0
	}
	i.gaps = [3]time.Duration{gap, i.gaps[0], i.gaps[1]}
	return gap
}

// usual returns the median of the last three gaps, so that one hitch does not count.
func (i *interval) usual() time.Duration {
	a, b, c := i.gaps[0], i.gaps[1], i.gaps[2]
	return max(min(a, b), min(max(a, b), c))
}
