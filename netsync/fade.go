package netsync

import (
	"math"
	"time"
)

// fade hides a Prediction's corrections, which would otherwise move the picture in one frame.
//
// The usual fix adds the error to what is drawn, and shrinks it. That needs arithmetic on the state, and
// when a correction changes a speed, the error at the latest tick is not the error at the moment
// that is drawn, so the picture steps back. Here the wrong prediction runs on beside
// the right one, and the picture is blended from one to the other. The cost is a second Step in each tick of a fade.
type fade[S any] struct {
	blend     func(from, to S, fraction float64) S // if nil, nothing fades
	copyState func(to, from *S)

	previous, latest S       // of the wrong prediction
	weight           float64 // its share of the picture
	mixed, spare     S       // fields, so that a correction allocates nothing
}

const (
	// fadeTime is the time constant: a correction shrinks to a third in it.
	fadeTime    = 100 * time.Millisecond
	leastWeight = 1e-4
)

// start takes the last two states of a prediction that is about to be corrected. They become the wrong prediction, mixed
// with any fade in progress, so that the picture does not move in this frame.
func (f *fade[S]) start(previous, latest *S) {
	if f.blend != nil {
		f.keep(&f.previous, previous)
		f.keep(&f.latest, latest)
		f.weight = 1
	}
}

// keep stores the mix of right and wrong in wrong. It copies twice, since a blend may share memory with wrong.
func (f *fade[S]) keep(wrong, right *S) {
	f.mixed = f.mix(right, wrong)
	f.copyState(&f.spare, &f.mixed)
	f.copyState(wrong, &f.spare)
}

func (f *fade[S]) stop() { f.weight = 0 }

func (f *fade[S]) pass(elapsed time.Duration) {
	if f.weight *= math.Exp(-float64(elapsed) / float64(fadeTime)); f.weight < leastWeight {
		f.stop()
	}
}

// next returns the wrong state that a new tick is to run on, or nil if nothing is fading.
func (f *fade[S]) next() *S {
	if f.weight == 0 {
		return nil
	}
	f.copyState(&f.previous, &f.latest)
	return &f.latest
}

// at returns the picture at a fraction of the way between the last two right states.
func (f *fade[S]) at(previous, latest *S, alpha float64) S {
	return f.blend(f.mix(previous, &f.previous), f.mix(latest, &f.latest), alpha)
}

// mix returns right, moved towards wrong by the weight. A Blend takes the fields that it cannot mix, such as health,
// from one of its arguments, and we do not know which. So mix blends twice, with right as each argument in turn. Those
// fields then come from right either way.
func (f *fade[S]) mix(right, wrong *S) S {
	if f.weight == 0 {
		return *right
	}
	return f.blend(f.blend(*right, *wrong, f.weight), *right, 0)
}
