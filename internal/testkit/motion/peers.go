package motion

import (
	"math"
	"time"
)

// Peer is another way of turning stamps into motion, written from its published rule.
type Peer struct {
	Name string
	New  func() Stepper
}

// Peers returns the peers for a display of the given rate. Those that need the rate
// are told it, which is their best form.
func Peers(hz float64) []Peer {
	return []Peer{
		{"sokol", func() Stepper { return summing(sokol()) }},
		{"Glaiel", func() Stepper { return summing(glaiel(1 / math.Round(hz))) }},
		{"Godot", func() Stepper { return summing(godot(1 / math.Round(hz))) }},
	}
}

// Plain is an accumulator, whose ticks plus alpha are the stamp itself.
func Plain(stamp time.Duration) float64 { return stamp.Seconds() }

// summing adds up filtered deltas, which are in seconds.
func summing(filter func(delta float64) float64) Stepper {
	var last time.Duration
	var sum float64
	started := false
	return func(stamp time.Duration) float64 {
		if started {
			sum += filter((stamp - last).Seconds())
		}
		last, started = stamp, true
		return sum
	}
}

// sokol keeps a running mean, and starts again from a sample that is far from it.
func sokol() func(float64) float64 {
	const weight, tooFar = 0.025, 0.004
	var mean float64
	return func(delta float64) float64 {
		if math.Abs(delta-mean) > tooFar || mean == 0 {
			mean = delta
		}
		mean += weight * (delta - mean)
		return mean
	}
}

// glaiel snaps a delta that is close to a whole number of refreshes, and averages four.
func glaiel(refresh float64) func(float64) float64 {
	const mostRefreshes, within = 8, 0.0002
	recent := [4]float64{refresh, refresh, refresh, refresh}
	return func(delta float64) float64 {
		if n := math.Round(delta / refresh); n >= 1 && n <= mostRefreshes && math.Abs(delta-n*refresh) < within {
			delta = n * refresh
		}
		recent = [4]float64{delta, recent[0], recent[1], recent[2]}
		return (recent[0] + recent[1] + recent[2] + recent[3]) / 4
	}
}

// godot makes each delta one or more whole refreshes, and carries the remainder.
func godot(refresh float64) func(float64) float64 {
	var carried float64
	return func(delta float64) float64 {
		carried += delta
		step := max(math.Floor(carried/refresh), 1) * refresh
		carried -= step
		return step
	}
}
