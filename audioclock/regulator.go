package audioclock

import "time"

// regulator is a PI controller that holds the buffer at its level. It corrects in proportion to the shortfall. Its
// integral term, learnt, takes up any lasting difference of speed, such as that between the game's rate and the
// display's.
type regulator struct {
	started   bool
	at        time.Duration
	shortfall float64 // in seconds, smoothed
	learnt    float64
}

const (
	// maxCorrection changes the pitch by a twelfth of a semitone.
	maxCorrection = 0.005
	// Time constants, in seconds. Learning takes four times as long as correcting, so it does not overshoot.
	smoothing, correcting, learning = 0.25, 2.0, 8.0
)

func (r *regulator) ratio(shortfall, at time.Duration, deviceSpeed float64) float64 {
	elapsed := min(max((at-r.at).Seconds(), 0), smoothing)
	r.at = at
	if !r.started {
		r.started, r.shortfall, elapsed = true, shortfall.Seconds(), 0
	}
	r.shortfall += (shortfall.Seconds() - r.shortfall) * elapsed / smoothing
	wanted := deviceSpeed - 1 + r.learnt + r.shortfall/correcting
	correction := min(max(wanted, -maxCorrection), maxCorrection)
	if correction == wanted { // at the limit, the integral would wind up
		r.learnt += r.shortfall / correcting * elapsed / learning
	}
	return 1 + correction
}
