package engine

import (
	"time"

	"github.com/takt/takt/internal/ring"
	"github.com/takt/takt/internal/wide"
)

// motionFilter turns the times between a host's stamps into the steps that the picture should move by.
//
// A host shows frames evenly but calls the game unevenly, so a picture that moves by the raw times shakes.
// One that moves by their mean drifts away from real time. So a step is the predicted length of the frame,
// plus a little of the lag, which is the time that earlier steps held back. The lag is limited to under two frames.
type motionFilter struct {
	period periodEstimate
	recent ring.Window // the lengths of the latest frames at the present rate

	lag     time.Duration // real time, less the sum of the steps
	meanLag time.Duration
	arrears time.Duration // the part of the lag that a change of rate left, which is repaid faster
	last    time.Duration // the last step, before its limits
	grain   time.Duration // the step of a coarse clock, decaying; zero if there is none
}

const (
	// longestLag bounds the lag of slow frames, for which two frames would be a long time.
	longestLag = 40 * time.Millisecond
	// mostStampNoise is how far noise in its two stamps can move a frame's length.
	mostStampNoise = 8 * time.Millisecond
	// shortestStall is the shortest frame that may be passed on whole. Of a shorter
	// hitch, as much is spread over later frames as the lag allows.
	shortestStall = 50 * time.Millisecond
	// coarsestClock is above the 100 ms of browsers that resist fingerprinting.
	coarsestClock = 125 * time.Millisecond
	negligibleLag = 2 * time.Microsecond
	// arrearsRepayment is the most that arrears change a step, as a divisor. It clears longestLag in under half a second.
	arrearsRepayment = 9

	// In frames. Repaying the lag any faster after this much smoothing would overshoot.
	rippleSmoothing = 16
	lagSmoothing    = 8
	lagRepayment    = 64
	grainMemory     = 256
	recentFrames    = 16
	framesToTrust   = 64
)

// restart forgets the frames so far, and keeps the lag.
func (m *motionFilter) restart() { *m = motionFilter{lag: m.lag, recent: ring.NewWindow(recentFrames)} }

// settle is step for a frame that says nothing about the host, such as a load. It repays the lag at once.
func (m *motionFilter) settle(delta time.Duration) time.Duration {
	step := max(wide.AddSigned(delta, m.lag), 0)
	m.lag, m.meanLag, m.arrears = min(m.lag+min(delta, time.Hour), 0), 0, 0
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
	m.grain -= (m.grain + grainMemory - 1) / grainMemory
	if endsClockStep {
		m.grain = max(m.grain, delta)
	}
	m.recent.Add(length)

	mostLag := m.mostLag(period)
	hitch := delta > period+mostLag && p.seen > 0 || delta > longestPeriod+m.grain
	if p.add(length, hitch, endsClockStep) {
		m.recent = ring.NewWindow(recentFrames)
		m.recent.Add(length)
		m.last, m.meanLag, m.arrears = p.mean(), 0, m.lag-within(m.lag, p.mean())
	}
	if hitch && delta >= shortestStall {
		return delta
	}

	owed := m.lag + delta
	step := m.predict(owed, mostLag)
	repaid := within(m.arrears, step/arrearsRepayment)
	m.arrears -= repaid
	if p.seen < framesToTrust { // the first frames are a poor guide, so little is held back
		mostLag = max(mostLag*p.seen/framesToTrust, m.lag.Abs())
	}
	// The ceiling falls when a restart forgets the grain. Lag above the ceiling would then reach
	// the picture in one step, so the ceiling only stops the lag from growing.
	ceiling := max(longestLag+m.grain, m.lag.Abs())
	mostLag = min(mostLag+m.arrears.Abs(), ceiling)
	m.lag = min(within(owed-step-repaid, mostLag), owed)
	if m.lag.Abs() < negligibleLag && owed >= 0 { // so that clean stamps give exactly their own ticks
		m.lag = 0
	}
	return owed - m.lag
}

// mostLag is under two refreshes, even if many frames miss theirs, plus the error of the stamps themselves.
func (m *motionFilter) mostLag(period time.Duration) time.Duration {
	sorted := m.recent.Sorted()
	secondShortest := sorted[min(1, len(sorted)-1)] // one early stamp cannot move it
	refreshes := min(min(period, secondShortest+period/16)*7/4, longestLag)
	// On a fast display the shortest frames are mostly noise.
	noise := min(period*7/4+period-sorted[0], mostStampNoise)
	return max(refreshes, noise) + m.grain
}

// predict returns the frame's likely length, plus a little of the lag.
func (m *motionFilter) predict(owed, mostLag time.Duration) time.Duration {
	p, next := &m.period, m.period.next()
	if m.arrears == 0 {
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
