package engine

import (
	"time"

	"github.com/takt/takt/internal/ring"
	"github.com/takt/takt/internal/wide"
)

// motionFilter turns the times between a host's stamps into the steps that the picture should move by.
//
// A host shows frames evenly but calls the game unevenly, so a picture that moves by the raw times shakes. A
// picture that moves by their mean drifts away from real time. So each step is the predicted length of the frame,
// plus a little of the lag. The lag is real time less the sum of the steps so far, and is limited to under two
// frames.
type motionFilter struct {
	period periodEstimate
	recent ring.Window // the lengths of the latest frames at the present rate

	lag           time.Duration // real time, less the sum of the steps
	meanLag       time.Duration
	rateChangeLag time.Duration // the part of the lag that a change of rate left, which is repaid faster
	last          time.Duration // the last step, before its limits
	resolution    time.Duration // the step of a coarse clock, decaying; zero for a fine clock
}

const (
	// longestLag bounds the lag of slow frames, for which two frames would be a long time.
	longestLag = 40 * time.Millisecond
	// mostStampNoise is how far noise in its two stamps can move a frame's length.
	mostStampNoise = 8 * time.Millisecond
	// shortestStall is the shortest hitch that the game catches up on at once. A shorter hitch is spread over
	// later frames, as far as the limit on the lag allows.
	shortestStall = 50 * time.Millisecond
	// coarsestClock is above the 100 ms of browsers that resist fingerprinting.
	coarsestClock = 125 * time.Millisecond
	negligibleLag = 2 * time.Microsecond
	// Repaying rateChangeLag changes a step by at most 1/rateChangeRepayment. That clears longestLag in under half
	// a second.
	rateChangeRepayment = 9

	// These are counts of frames. With this much smoothing, repaying the lag any faster would overshoot.
	rippleSmoothing  = 16
	lagSmoothing     = 8
	lagRepayment     = 64
	resolutionMemory = 256
	recentFrames     = 16
	framesToTrust    = 64
)

// restart forgets the frames so far, and keeps the lag.
func (m *motionFilter) restart() { *m = motionFilter{lag: m.lag, recent: ring.NewWindow(recentFrames)} }

// settle replaces step for a frame that says nothing about the host, such as a load. It learns nothing, and repays
// the whole lag at once.
func (m *motionFilter) settle(delta time.Duration) time.Duration {
	step := max(wide.AddSigned(delta, m.lag), 0)
	m.lag, m.meanLag, m.rateChangeLag = min(m.lag+min(delta, time.Hour), 0), 0, 0
	return step
}

// step returns the step for a frame that came delta after the one before.
func (m *motionFilter) step(delta time.Duration) time.Duration {
	p, period, length := &m.period, m.period.mean(), min(delta, coarsestClock)
	if p.seen == 0 {
		m.restart()
	}
	// A coarse clock shows as a frame with almost no time before a long one.
	endsClockStep := p.seen > 0 && p.last <= period/8 && delta <= coarsestClock
	m.resolution -= (m.resolution + resolutionMemory - 1) / resolutionMemory
	if endsClockStep {
		m.resolution = max(m.resolution, delta)
	}
	m.recent.Add(length)

	mostLag := m.mostLag(period)
	hitch := delta > period+mostLag && p.seen > 0 || delta > longestPeriod+m.resolution
	if p.add(length, hitch, endsClockStep) {
		m.recent = ring.NewWindow(recentFrames)
		m.recent.Add(length)
		m.last, m.meanLag, m.rateChangeLag = p.mean(), 0, m.lag-within(m.lag, p.mean())
	}
	if hitch && delta >= shortestStall {
		return delta
	}

	owed := m.lag + delta
	step := m.predict(owed, mostLag)
	repaid := within(m.rateChangeLag, step/rateChangeRepayment)
	m.rateChangeLag -= repaid
	if p.seen < framesToTrust { // the first frames are a poor guide, so little is held back
		mostLag = max(mostLag*p.seen/framesToTrust, m.lag.Abs())
	}
	// The ceiling falls when a restart forgets the resolution. Lag above the ceiling would then reach
	// the picture in one step, so the ceiling only stops the lag from growing.
	ceiling := max(longestLag+m.resolution, m.lag.Abs())
	mostLag = min(mostLag+m.rateChangeLag.Abs(), ceiling)
	m.lag = min(within(owed-step-repaid, mostLag), owed)
	if m.lag.Abs() < negligibleLag && owed >= 0 { // so that clean stamps give exactly their own ticks
		m.lag = 0
	}
	return owed - m.lag
}

// mostLag returns the limit on the lag: just under two refreshes, plus the error of the stamps themselves. A
// refresh is judged from the shortest frames, since the longer ones may have missed theirs.
func (m *motionFilter) mostLag(period time.Duration) time.Duration {
	sorted := m.recent.Sorted()
	secondShortest := sorted[min(1, len(sorted)-1)] // one early stamp cannot move it
	refreshes := min(min(period, secondShortest+period/16)*7/4, longestLag)
	// On a fast display the shortest frames are mostly noise.
	noise := min(period*7/4+period-sorted[0], mostStampNoise)
	return max(refreshes, noise) + m.resolution
}

// predict returns the frame's likely length, plus a little of the lag.
func (m *motionFilter) predict(owed, mostLag time.Duration) time.Duration {
	p, next := &m.period, m.period.next()
	if m.rateChangeLag == 0 {
		m.meanLag += (min(owed-next, mostLag) - m.meanLag) / lagSmoothing
	}
	step := next + m.meanLag/lagRepayment
	if p.steady() { // a coarse clock leaves a ripple in both terms
		step = m.last + (step-m.last)/min(rippleSmoothing, (p.age+3)/4)
	}
	m.last = step

	// Where frames differ widely, the lag can be repaid by steps that are as long as some frame really is.
	sorted := m.recent.Sorted()
	if shortest, longest := sorted[0], sorted[len(sorted)-1]; longest-shortest > next/2 {
		return min(max(step, shortest), longest)
	}
	return step
}

// within returns the nearest value to d that is no further than limit from zero.
func within(d, limit time.Duration) time.Duration { return min(max(d, -limit), limit) }
