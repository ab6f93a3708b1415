package audioclock

import "time"

// regulator holds a buffer at its level. It corrects in proportion to the shortfall, and learns
// any lasting difference of speed, such as that between a game's rate and the display's.
type regulator struct {
	started   bool
	at        time.Duration
	shortfall float64 // in seconds, smoothed
	learnt    float64
}

const (
	// mostBend is a twelfth of a semitone.
	mostBend = 0.005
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
	bend := min(max(wanted, -mostBend), mostBend)
	if bend == wanted { // at the limit it would learn something that it must later unlearn
		r.learnt += r.shortfall / correcting * elapsed / learning
	}
	return 1 + bend
}
