package audioclock

import (
	"math"
	"time"
)

// device estimates the line that a device's reports lie about, with a Kalman filter. Its
// state is in seconds: how far the line is above the latest report, and its drift.
type device struct {
	known    bool
	played   time.Duration // in the latest report
	at       time.Duration // when that came
	askedAt  time.Duration // when it was last repeated
	step     time.Duration // the largest recent one between reports
	backward int           // reports in a row

	above, drift                      float64
	aboveDoubt, bothDoubt, driftDoubt float64 // their variances, and the covariance
	noise, bias                       float64 // the variance of a report, and the mean of the latest errors
}

const (
	firstNoise, leastNoise = 3e-3, 1e-4 // deviations, in seconds
	firstDrift, mostDrift  = 1e-3, 0.02
	// driftWander is how much the drift is expected to change in a second.
	driftWander = 2e-6
	firstStep   = 50 * time.Millisecond
	longestStep = 500 * time.Millisecond
)

func (d *device) speed() float64 { return 1 + d.drift }

// estimate stops a little beyond where the next report is due.
func (d *device) estimate(at time.Duration) time.Duration {
	above := d.above
	if d.fellBehind() { // until the next reports say whether the device did, or only that report
		above = 0
	}
	return min(d.played+time.Duration(above*1e9+float64(at-d.at)*d.speed()), d.farthest())
}

// fellBehind reports whether the latest report is far below the line, as after an underrun.
func (d *device) fellBehind() bool { return d.above > leapBeyond.Seconds()+4*math.Sqrt(d.noise) }

func (d *device) farthest() time.Duration {
	return d.played + d.step*3/2 + time.Duration(4e9*math.Sqrt(d.noise))
}

// restart keeps what is known of the device itself.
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
			d.noise, d.driftDoubt, d.step = firstNoise*firstNoise, firstDrift*firstDrift, firstStep
		}
		d.known, d.played, d.at, d.askedAt = true, played, at, at
		d.above, d.aboveDoubt, d.bothDoubt, d.bias = 0, d.noise, 0, 0
	default:
		moved := at
		if d.askedAt > d.at && at > d.askedAt { // it moved at some time since it was last asked
			moved -= min(at-d.askedAt, played-d.played) / 2
		}
		d.correct((played - d.played).Seconds(), (moved - d.at).Seconds())
		if !d.fellBehind() {
			d.step = max(min(played-d.played, longestStep), d.step-d.step/64)
		}
		d.played, d.at, d.askedAt = played, moved, moved
	}
}

// correct takes in a report that is so much sound and so much time after the last.
func (d *device) correct(sound, elapsed float64) {
	d.above += elapsed*d.speed() - sound
	d.aboveDoubt += elapsed * (2*d.bothDoubt + elapsed*d.driftDoubt)
	d.bothDoubt += elapsed * d.driftDoubt
	d.driftDoubt += math.Abs(elapsed) * driftWander * driftWander

	// One wild report moves the line little. Several that err the same way mean that the
	// line itself has moved, as after an underrun, a pause or a seek.
	deviation := math.Sqrt(d.noise + d.aboveDoubt)
	miss := min(max(-d.above, -4*deviation), 4*deviation)
	d.bias += (miss - d.bias) / 8
	if math.Abs(d.bias) > 1.25*deviation {
		d.above, d.aboveDoubt, d.bothDoubt, d.bias = 0, d.noise, 0, 0
		return
	}
	total := d.noise + d.aboveDoubt
	d.above += miss * d.aboveDoubt / total
	d.drift = min(max(d.drift+miss*d.bothDoubt/total, -mostDrift), mostDrift)
	d.driftDoubt -= d.bothDoubt * d.bothDoubt / total
	d.aboveDoubt, d.bothDoubt = d.aboveDoubt*d.noise/total, d.bothDoubt*d.noise/total
	d.noise = max(d.noise+(min(miss*miss, 4*d.noise)-d.noise)/64, leastNoise*leastNoise)
}
