package engine

import "time"

// periodEstimate predicts the length of a host's next frame.
//
// No one mean suits every host. A long mean removes the noise from the stamps of a steady display, but trails a
// game whose frames really get longer. So four predictors run side by side, as the links of a chain. The first
// link is the latest length, and each other link is a running mean of the link before. The prediction comes from
// the smoothest link whose recent error is about as small as any.
//
// A predictor with free weights, such as LMS, forecasts the next stamp better and moves the picture worse. It
// learns that a late stamp is followed by a short frame, but the display never shows a short frame.
type periodEstimate struct {
	links  [len(linkMemories)]time.Duration // times linkScale
	errors [len(linkMemories)]time.Duration // a decaying sum for each link
	chosen int

	seen, age time.Duration // frames in all, and at the present rate

	last, beforeLast time.Duration // the two latest lengths
	lastUsual        bool          // the latest frame went into the means

	// A spike is how far a frame is longer, or shorter, than both of its neighbours.
	// Noise makes spikes, and a change of rate makes none.
	meanSpike, peakSpike time.Duration
	drift                time.Duration // a decaying sum of each frame's length less the mean
}

// linkMemories say over how many frames each link averages.
var linkMemories = [...]time.Duration{1, 3, 8, 96}

const (
	// linkScale keeps fractions of a nanosecond, so that a mean reaches a steady value.
	linkScale = 256
	// A frame outside these lengths is a stall, or a stamp that repeats.
	shortestPeriod, longestPeriod = 500 * time.Microsecond, 100 * time.Millisecond

	// In frames.
	errorMemory = 512
	spikeMemory = 128
	driftMemory = 20
	startUp     = 12

	// A smoother link is preferred while its error is within 1/errorMargin, or a microsecond a frame, of the least.
	errorMargin = 64
)

func (p *periodEstimate) link(i int) time.Duration { return (p.links[i] + linkScale/2) / linkScale }

// next returns the prediction.
func (p *periodEstimate) next() time.Duration { return p.link(p.chosen) }

// mean returns the smoothest link, or zero before the first frame.
func (p *periodEstimate) mean() time.Duration { return p.link(len(p.links) - 1) }

// steady reports whether the prediction is the smoothest link.
func (p *periodEstimate) steady() bool { return p.chosen == len(p.links)-1 }

// add learns from a frame, and reports whether the rate has changed. A frame that
// endsClockStep makes up for the one before, in which a coarse clock did not move.
func (p *periodEstimate) add(length time.Duration, hitch, endsClockStep bool) (changed bool) {
	p.seen++
	if p.seen == 1 {
		p.restart(length, 1)
		p.last, p.beforeLast, p.lastUsual = length, length, true
		return true
	}
	if !hitch {
		p.choose(length)
	}
	p.measureSpike(length)

	// An outlier, such as a missed refresh, stays out of the means. The lag already repays its time. If the means
	// repaid that time too, the picture would run ahead.
	mean := p.mean()
	off := length - mean
	usual := off.Abs() <= 20*p.meanSpike+mean/16 && (!hitch || off < 4*p.meanSpike) || endsClockStep && p.lastUsual
	if usual {
		changed = p.drifts(length, off)
		p.average(length)
	} else if (length-p.last).Abs() <= min(off.Abs(), (p.last-mean).Abs())/4 && length > shortestPeriod {
		// Two outliers in a row have about the same length, so the rate has changed. Any frames
		// of over longestPeriod count as having the same length.
		changed = min(length, longestPeriod) != mean
		p.restart(length, 3)
	}
	if !hitch {
		p.links[0] = length * linkScale
	}
	p.last, p.beforeLast, p.lastUsual = length, p.last, usual
	return changed
}

// choose adds each link's error for this frame to its sum, and picks the link to predict from.
func (p *periodEstimate) choose(length time.Duration) {
	if p.seen == startUp { // the first errors come from how the means started
		p.errors = [len(p.errors)]time.Duration{}
	}
	// Without a limit, one change of rate would outweigh seconds of noise.
	limit, least := 2*p.peakSpike+mostStampNoise, time.Duration(1<<62)
	for i := range p.links {
		p.errors[i] += min((length-p.links[i]/linkScale).Abs(), limit) - p.errors[i]/errorMemory
		least = min(least, p.errors[i])
	}
	p.chosen = len(p.links) - 1
	for p.errors[p.chosen] > least+least/errorMargin+errorMemory*time.Microsecond {
		p.chosen--
	}
}

// measureSpike judges the last frame, now that both of its neighbours are known.
func (p *periodEstimate) measureSpike(length time.Duration) {
	spike := max(p.last-max(length, p.beforeLast), min(length, p.beforeLast)-p.last, 0)
	p.meanSpike += (spike - p.meanSpike) / min(p.seen, spikeMemory)
	p.peakSpike -= p.peakSpike / spikeMemory
	if p.lastUsual {
		p.peakSpike = max(p.peakSpike, spike)
	}
}

// drifts detects a change of rate that is too small to see in one noisy frame, and restarts the means. It sums
// each frame's difference from the mean. Noise in a stamp lengthens one frame and shortens the next, so noise
// cancels in that sum. The error of a wrong mean keeps adding up.
func (p *periodEstimate) drifts(length, off time.Duration) bool {
	before := p.drift - p.drift/driftMemory
	p.drift = before + off
	bound := max(p.peakSpike*3/2, p.mean()/2)
	if p.peakSpike > mostStampNoise { // the frames really vary, and chance adds up too
		bound = p.peakSpike * 4
	}
	if min(before.Abs(), p.drift.Abs()) <= bound {
		return false
	}
	p.restart((length+p.last)/2, 4)
	return true
}

func (p *periodEstimate) average(length time.Duration) {
	p.age++
	// A young mean has a shorter memory, so that it soon forgets its first frames.
	input, youth := length*linkScale, (p.age+3)/4
	for i := 1; i < len(p.links); i++ {
		p.links[i] += (input - p.links[i]) / min(linkMemories[i], youth)
		input = p.links[i]
	}
}

// restart forgets all but the given number of frames, whose mean was period.
func (p *periodEstimate) restart(period, frames time.Duration) {
	for i := range p.links {
		p.links[i] = min(period, longestPeriod) * linkScale
	}
	p.age, p.drift = frames, 0
}
