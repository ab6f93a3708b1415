package audioclock

import "math"

// polling finds out whether the reports come from a callback or from polls, and if from polls, how long the
// device's step is.
//
// A callback reports just as the device takes a step, so its position is exact. A poll comes at any time, so its
// position is up to a step behind. Two things give polls away: a position that repeats, and advances that differ
// by a whole step after equal waits.
//
// Lengths are in seconds.
type polling struct {
	step, interval float64 // of the device, and between polls; step is 0 unless the reports are polled
	misfits        int     // rises with each report that polling does not explain
	punctual       int     // moves in a row that came as from a callback, and less often than the polls
	earlier        [8]move // newest first
}

// move is a report that is further on than the last.
type move struct {
	sound float64
	held  float64 // how long the position before it was repeated for
	gap   float64 // since the last report, repeated or not
	// guessed is set just after a change of speed, when sound may be wrong.
	guessed bool
}

const (
	// stepTolerance is the part of a step by which a position may be rounded.
	stepTolerance = 1.0 / 64
	// A step below shortestStep cannot be told from the jitter of a callback.
	shortestStep = 4e-3
	// Four misfits in a row, or more than one report in five, show that it is not polled.
	misfitCost, mostMisfits = 4, 12
	// Uneven polls look like a callback by chance, but not for so long.
	mostPunctual = 16
)

// add learns from a move, and returns how far the true position may be above the move's report.
func (p *polling) add(m move) (width float64) {
	step, interval := p.stepFromCounts(m), m.gap
	if m.held > 0 {
		step, interval = p.stepFromRepeat(m), min(m.held, m.gap)
	}
	copy(p.earlier[1:], p.earlier[:])
	p.earlier[0] = m
	p.punctual++
	if step > 0 || m.gap < 1.5*p.interval || math.Abs(m.sound-m.gap) > p.step/4 {
		p.punctual = 0
	}

	switch {
	case step >= shortestStep:
		if !isMultiple(step, p.step) { // a late poll sees several steps as one
			p.step = step
		}
		p.interval, p.misfits = interval, 0
	case p.step == 0:
	case p.punctual > mostPunctual:
		p.step = 0
	case isMultiple(m.sound, p.step):
		p.misfits = max(p.misfits-1, 0)
	case p.misfits < mostMisfits:
		p.misfits += misfitCost
	default:
		p.step = 0
	}
	if m.held > 0 && p.step > 0 {
		return min(m.gap, m.sound)
	}
	return min(m.gap, p.step)
}

// stepFromRepeat returns the step that a move after a repeated report shows, or 0.
func (p *polling) stepFromRepeat(m move) float64 {
	last := p.earlier[0]
	if m.held > 1.25*m.sound { // a pause or an underrun
		return 0
	}
	if last.held == 0 && math.Abs(m.held+m.gap-m.sound) < m.sound/4 { // a callback may repeat itself once
		return 0
	}
	return m.sound
}

// stepFromCounts looks for two polls that came after about the same wait, and saw different numbers of steps. It
// returns the difference, which is the step, or 0 if there are no such polls.
func (p *polling) stepFromCounts(m move) float64 {
	for _, other := range p.earlier {
		if m.guessed || other.guessed {
			continue
		}
		step := math.Abs(m.sound - other.sound)
		sameWait := math.Abs(m.gap-other.gap) <= step/2
		sought := math.Abs(m.sound-m.gap) > step*(1+stepTolerance)
		if step >= shortestStep && sameWait && !sought && p.allMultiples(m, step) {
			return step
		}
	}
	return 0
}

func (p *polling) allMultiples(m move, step float64) bool {
	for _, other := range p.earlier {
		if !isMultiple(other.sound, step) {
			return false
		}
	}
	return isMultiple(m.sound, step)
}

func isMultiple(length, step float64) bool {
	if step == 0 {
		return false
	}
	steps := length / step
	return math.Abs(steps-max(math.Round(steps), 1)) < stepTolerance
}
