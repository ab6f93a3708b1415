package audioclock

import (
	"math"
	"time"
)

// device estimates the true position from reports that come in steps and with jitter.
//
// The true position is a straight line against time, which the comments here call the line. A Kalman filter fits
// the line to the reports. Its state has two parts: above is how far the line is above the latest report, in
// seconds, and drift is how much faster than 1 the line rises.
//
// A report from a callback lies on the line, apart from noise. A polled report may be up to a step old, so it says
// only that the line is from 0 to width above it. See [polling].
//
// Positions are in playing time (see [song]), so the line is the same at any speed.
type device struct {
	known    bool
	played   time.Duration // in the latest report
	at       time.Duration // when that came
	askedAt  time.Duration // when that position was last reported again
	step     time.Duration // the largest recent advance between two reports
	backward int           // reports in a row that went back
	polling  polling
	bounds   bounds
	width    float64 // how far above the latest report the line may be, if that was polled

	above, drift                             float64
	aboveVariance, covariance, driftVariance float64
	noise, bias                              float64 // the variance of a report, and the mean of the latest errors
	// The moment at which the device changes speed is only a guess. If a report misses the line soon after a
	// change, up to speedVariance is added to the filter's variance, so that the filter follows quickly.
	speedVariance float64
}

const (
	firstNoise, leastNoise = 3e-3, 1e-4 // deviations, in seconds
	firstPolledNoise       = 5e-4
	firstDrift, mostDrift  = 1e-3, 0.02
	// driftWander is how much the drift is expected to change in a second.
	driftWander = 2e-6
	// speedSettles is the time constant of speedVariance, in seconds.
	speedSettles = 0.1
	firstStep    = 50 * time.Millisecond
	longestStep  = 500 * time.Millisecond
)

func (d *device) speed() float64 { return 1 + d.drift }

// estimate returns the line's position at a time. The position stops a little beyond where the next report is due,
// in case the device has stopped.
func (d *device) estimate(at time.Duration) time.Duration {
	above := d.above
	if d.polled() {
		above = d.bounds.clamp(above)
	}
	if d.fellBehind() { // until the next reports say whether the device did, or only that report
		above = d.width / 2
	}
	return min(d.played+time.Duration(above*1e9+float64(at-d.at)*d.speed()), d.farthest())
}

// stopped reports whether the next report is overdue, as in a pause.
func (d *device) stopped(at time.Duration) bool { return d.estimate(at) == d.farthest() }

// changeSpeed adjusts the filter to a new speed. played is the latest report converted at that speed, and stretch
// is the old speed divided by the new.
func (d *device) changeSpeed(played time.Duration, stretch float64) {
	moved := (d.played - played).Seconds()
	d.played, d.above = played, d.above+moved
	d.bounds.shift(moved)

	// An error in the song takes longer to play at a lower speed.
	d.aboveVariance *= stretch * stretch
	d.covariance *= stretch
	late := d.step.Seconds() * (1 - stretch)
	d.speedVariance += late * late
	// An error too small to show in one report is then averaged out soon.
	d.aboveVariance += min(late*late, d.noise/8)
}

// fellBehind reports whether the latest report is far below the line, as after an underrun.
func (d *device) fellBehind() bool {
	return d.above > d.width+jumpBeyond.Seconds()+4*math.Sqrt(d.noise)
}

// farthest returns how far the device can have played without a new report.
func (d *device) farthest() time.Duration {
	return d.played + d.step*3/2 + time.Duration(1e9*(d.width+4*math.Sqrt(d.noise)))
}

// restart forgets the position, as after a seek. It keeps the drift, the noise and the step.
func (d *device) restart(at time.Duration) { d.known, d.played, d.backward = false, at, 0 }

func (d *device) wentBack(played time.Duration) bool {
	d.backward++
	if played >= d.played {
		d.backward = 0
	}
	return d.backward == 3
}

func (d *device) report(played, at time.Duration) {
	switch {
	case played < d.played:
	case played == d.played:
		d.askedAt = at
	case !d.known:
		if d.noise == 0 {
			d.forget()
			d.step = firstStep
		}
		d.known, d.played, d.at, d.askedAt = true, played, at, at
		d.startLine(0, d.width)
		d.bounds.start(0, d.width)
	default:
		d.advance(played, at)
	}
}

// advance takes in a report that is further on than the last.
func (d *device) advance(played, at time.Duration) {
	sound, elapsed := (played - d.played).Seconds(), (at - d.at).Seconds()
	wasPolled := d.polled()
	d.width = max(d.polling.add(move{
		sound: sound, held: (d.askedAt - d.at).Seconds(), gap: (at - d.askedAt).Seconds(),
		guessed: d.speedVariance > shortestStep*shortestStep/4,
	}), 0)
	if d.polled() == wasPolled {
		d.predict(sound, elapsed)
		d.correct()
		if d.polled() {
			d.bound(sound, elapsed)
		}
	} else { // the earlier reports were misread
		d.forget()
		// The line also lay within a step of the report before.
		low := min(max(elapsed-sound, 0), d.width)
		high := max(min(elapsed-sound+d.polling.step, d.width), low)
		d.startLine(low, high)
		d.bounds.start(low, high)
	}
	if !d.fellBehind() {
		d.step = max(min(played-d.played, longestStep), d.step-d.step/64)
	}
	d.played, d.at, d.askedAt = played, at, at
}

func (d *device) polled() bool { return d.polling.step > 0 }

// forget drops what was learnt of the drift and the noise.
func (d *device) forget() {
	d.drift, d.driftVariance, d.noise = 0, firstDrift*firstDrift, firstNoise*firstNoise
	if d.polled() {
		d.noise = firstPolledNoise * firstPolledNoise
	}
}

// startLine puts the line from low to high above the latest report.
func (d *device) startLine(low, high float64) {
	d.above, d.aboveVariance, d.covariance, d.bias = (low+high)/2, d.noise+(high-low)*(high-low)/12, 0, 0
}

// predict is the Kalman filter's first half. It moves the state on to a new report, which came elapsed after the
// last and is further on by sound.
func (d *device) predict(sound, elapsed float64) {
	d.above += elapsed*d.speed() - sound
	d.aboveVariance += elapsed * (2*d.covariance + elapsed*d.driftVariance)
	d.covariance += elapsed * d.driftVariance
	d.driftVariance += math.Abs(elapsed) * driftWander * driftWander

	miss := max(-d.above, d.above-d.width, 0)
	if miss*miss > 6*(d.noise+d.aboveVariance) { // too far for noise, so blame any change of speed
		d.aboveVariance += min(d.speedVariance, 16*miss*miss)
	}
	d.speedVariance *= math.Exp(-math.Abs(elapsed) / speedSettles)
}

// correct is the Kalman filter's second half. The measurement is an interval and not a point: the line is from 0
// to width above the report, apart from noise.
func (d *device) correct() {
	total := d.noise + d.aboveVariance
	deviation := math.Sqrt(total)

	// One wild report moves the line little. Several that err the same way mean that the
	// line itself has moved, as after an underrun, a pause or a seek.
	width := d.width / deviation
	low := min(max(-d.above/deviation, -4-width), 4)
	outside := max(low, 0) + min(low+width, 0)
	d.bias += (outside*deviation - d.bias) * d.weight(outside) / 8
	if math.Abs(d.bias) > 1.25*deviation {
		d.startLine(0, d.width)
		return
	}
	mean, variance := within(low, low+width)
	miss, learnt := mean*deviation, (1-variance)/total
	d.above += miss * d.aboveVariance / total
	d.drift = min(max(d.drift+miss*d.covariance/total, -mostDrift), mostDrift)
	d.driftVariance -= d.covariance * d.covariance * learnt
	d.covariance -= d.covariance * d.aboveVariance * learnt
	d.aboveVariance -= d.aboveVariance * d.aboveVariance * learnt
	seen := miss * miss
	if d.polled() { // only the part of the miss that is likely to be noise
		seen = d.noise * (1 + d.noise/total*(mean*mean+variance-1))
	}
	d.noise = max(d.noise+(min(seen, 4*d.noise)-d.noise)/64, leastNoise*leastNoise)
}

// bound narrows the bounds by the latest poll. If that contradicts them, they start again from the filter's line.
func (d *device) bound(sound, elapsed float64) {
	d.bounds.narrow(sound, elapsed, d.width)
	if !d.bounds.hold() {
		reach := leastLeeway + 2*math.Sqrt(d.aboveVariance)
		d.bounds.start(d.above-reach, d.above+reach)
	}
}

// weight is how much a report says about a move of the line. A poll that fits says little.
func (d *device) weight(outside float64) float64 {
	if d.polled() && outside == 0 {
		return 0.125
	}
	return 1
}

// within returns the mean and variance of the part of a standard normal distribution from low to high.
func within(low, high float64) (mean, variance float64) {
	if high-low < 1e-3 {
		return low, 0
	}
	atLow, atHigh := math.Exp(-low*low/2), math.Exp(-high*high/2)
	area := (math.Erf(high/math.Sqrt2) - math.Erf(low/math.Sqrt2)) * math.Sqrt(math.Pi/2)
	mean = (atLow - atHigh) / area
	return mean, 1 + (low*atLow-high*atHigh)/area - mean*mean
}
