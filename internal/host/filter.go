// Package host makes sense of the stamps of frames that an engine, a browser or a
// blocking swap has paced. It uses only integers, so every platform gets the same result.
package host

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// Filter turns the times between stamps into the steps that the picture should move by.
//
// A step is a prediction of how long the frame will be on screen, plus a little of the
// lag, which is the time that earlier steps held back. On a steady display the best
// prediction is a long mean. When frame times really wander, it is the latest of them.
// So the filter keeps several, and uses the smoothest that has lately done about as well as any.
type Filter struct {
	predictors predictors
	change     changeDetector
	recent     recentFrames

	lag, meanLag time.Duration
	last         time.Duration // the last step, before its limits
	lastUsual    bool          // the last frame went into the means
	grain        time.Duration // the step of a coarse clock, decaying; zero if there is none
}

const (
	// longestLag bounds the lag of slow frames, for which two frames would be a long time.
	longestLag = 50 * time.Millisecond
	// mostNoise is how far noise in its two stamps can move a frame's length.
	mostNoise = 8 * time.Millisecond
	// That can be most of a refresh that is shorter than fastRefresh.
	fastRefresh = 10 * time.Millisecond
	// shortestStall is the shortest frame that may be passed on whole. Of a shorter
	// hitch, as much is spread over later frames as the lag allows.
	shortestStall = 50 * time.Millisecond
	// coarsestClock is above the 100 ms of browsers that resist fingerprinting.
	coarsestClock = 125 * time.Millisecond
	// Until it has seen settled frames at one rate, the filter holds back less.
	settled    = 8
	negligible = 2 * time.Microsecond

	// In frames. Repaying the lag any faster after this much smoothing would overshoot.
	rippleSmoothing = 12
	lagSmoothing    = 8
	lagRepayment    = 64
	grainMemory     = 256
)

// Lag returns real time less the sum of the steps.
func (f *Filter) Lag() time.Duration { return f.lag }

// Period returns the mean length of recent frames, or zero before the first.
func (f *Filter) Period() time.Duration { return f.predictors.mean() }

// Restart forgets the frames so far, and keeps the lag.
func (f *Filter) Restart() { *f = Filter{lag: f.lag} }

// Settle is Step for a frame that says nothing about the host, such as a load. It repays the lag at once.
func (f *Filter) Settle(delta time.Duration) time.Duration {
	step := max(wide.AddSigned(delta, f.lag), 0)
	f.lag, f.meanLag = min(f.lag+min(delta, time.Hour), 0), 0
	return step
}

// Step returns the step for a frame that came delta after the one before.
func (f *Filter) Step(delta time.Duration) time.Duration {
	p, period := &f.predictors, f.predictors.mean()
	// A coarse clock shows as a frame with almost no time before a long one.
	clockStepped := p.frames > 0 && f.recent.last() <= period/8 && delta <= coarsestClock
	f.grain -= (f.grain + grainMemory - 1) / grainMemory
	if clockStepped {
		f.grain = max(f.grain, delta)
	}
	f.recent.add(min(delta, coarsestClock))
	shortest, secondShortest := f.recent.shortest()

	// Under two frames, even if many miss their refresh, plus the error of the stamps themselves.
	mostLag := min(min(period, secondShortest+period/16)*7/4, longestLag)
	fast := period <= fastRefresh
	if fast { // the shortest frames are then mostly noise
		mostLag = max(mostLag, min(period*7/4+period-shortest, mostNoise))
	}
	mostLag += f.grain
	hitch := delta > period+mostLag && p.frames > 0 || delta > longestPeriod+f.grain
	f.learn(f.recent.last(), hitch, clockStepped)
	if hitch && delta >= shortestStall {
		return delta
	}

	owed := f.lag + delta
	if fast && (owed-period).Abs() > mostLag {
		f.followHiddenChange(owed - period)
	}
	f.meanLag += (min(owed-p.best(), mostLag) - f.meanLag) / lagSmoothing
	step := p.best() + f.meanLag/lagRepayment
	if p.steady() { // a coarse clock leaves a ripple in both terms
		step = f.last + (step-f.last)/time.Duration(min(rippleSmoothing, (p.frames+3)/4))
	}
	f.last = step
	// No frame is shown for less than a refresh, however far the mean has overshot.
	step = max(step, min(shortest, owed))

	// A lag that is too long for a new rate is given back at 1/16 of real time.
	mostLag = max(mostLag*time.Duration(min(p.frames, settled))/settled, f.lag.Abs()-delta/16)
	step = max(min(max(step, owed-mostLag), owed+mostLag), 0)
	if (owed-step).Abs() < negligible && owed >= 0 { // so that clean stamps give exactly their own ticks
		step = owed
	}
	f.lag = owed - step
	return step
}

// followHiddenChange finds a new rate that is nearer to the old one than the noise is large. Such
// a change shows only as a lag that keeps growing, while no single frame stands out.
func (f *Filter) followHiddenChange(lag time.Duration) {
	const frames = 6
	p, period := &f.predictors, f.predictors.mean()
	if !p.steady() || p.frames < 2*len(f.recent.lengths) || f.grain > 0 {
		return
	}
	var sum, noise time.Duration
	for back := range frames {
		length := f.recent.before(back)
		if (length - period).Abs() > min(mostNoise, period*7/8) {
			return
		}
		sum, noise = sum+length, max(noise, (length-f.recent.last()).Abs())
	}
	if off := sum/frames - period; min(off.Abs(), noise) > period/16 && off > 0 == (lag > 0) {
		p.restart(period+off, frames)
		f.last = p.mean()
	}
}

// learn keeps rare events out of the means. The lag repays those, and if the means did
// so too, the picture would run ahead.
func (f *Filter) learn(delta time.Duration, hitch, clockStepped bool) {
	p, period := &f.predictors, f.predictors.mean()
	if !hitch {
		p.score(delta)
	}
	// A short frame and the long one that makes up for it must be treated alike.
	usual := p.frames == 0 || clockStepped && f.lastUsual || f.change.isUsual(delta-period, period, hitch)
	f.lastUsual = usual
	if newPeriod, frames := f.change.add(delta, period); frames > 0 {
		p.restart(newPeriod, frames)
		f.last = p.mean()
	} else if usual {
		p.add(min(delta, longestPeriod+f.grain))
	}
	if !hitch {
		p.setLatest(delta)
	}
}
