package netsync

import (
	"cmp"
	"math"
	"slices"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/ring"
)

// pace measures how fast a server's game runs. The network can make a point late but never early, so pace keeps the
// earliest point of each span of time, and takes the slope through those. A single step, as after a stall or a change of
// route, is not mistaken for a change of speed.
type pace struct {
	points ring.Ring[point] // the earliest of each span; the last may still be replaced
	opened float64          // when the last span began
	slope  float64          // game seconds in a real one; zero until measured
}

// point is a game time at a real time, in seconds.
type point struct{ real, game float64 }

const (
	paceSpan = 0.25
	// The speed is judged over so many spans, then over twice as many, and so on.
	fewestSpans, mostSpans = 5, 40
	// leastNoise allows for a busy server, whose ticks are not quite even.
	leastNoise = 0.025
	slowest    = 0.01
)

// emptied returns a pace that has measured nothing, and takes over p's memory.
func (p *pace) emptied() pace {
	p.points.Clear()
	return pace{points: p.points}
}

func (p *pace) speed() float64 {
	if p.slope == 0 {
		return 1
	}
	return p.slope
}

// at returns the game time at the real time when, going on from a point at the measured speed.
func (p *pace) at(from point, when float64) float64 { return from.game + p.speed()*(when-from.real) }

// add takes points in order of real time. Errors of up to a tick are noise.
func (p *pace) add(next point, tick float64) {
	if last := p.points.Len() - 1; last >= 0 && next.real-p.opened < paceSpan {
		if next.game >= p.at(*p.points.At(last), next.real) {
			*p.points.At(last) = next
		}
		return
	}
	p.measure(max(slackTicks*tick, leastNoise))
	if p.points.Len() > mostSpans {
		p.points.Pop()
	}
	p.points.Push(next)
	p.opened = next.real
}

// measure updates the slope. A long window is precise, but slow to show a change. So measure doubles the window for as
// long as the estimate agrees with those of all the shorter windows. If full speed is within the uncertainty, the result
// is exactly full speed.
func (p *pace) measure(noise float64) {
	slope, low, high := 1.0, math.Inf(-1), math.Inf(1)
	for spans := fewestSpans; p.points.Len() > max(spans/2, fewestSpans-1); spans *= 2 {
		estimate, uncertainty := p.slopeOver(spans, noise)
		if estimate+uncertainty < low || estimate-uncertainty > high {
			break
		}
		slope, low, high = estimate, max(low, estimate-uncertainty), min(high, estimate+uncertainty)
	}
	p.slope = max(slope, slowest)
	if low <= 1 && high >= 1 {
		p.slope = 1
	}
}

// slopeOver measures the latest spans. It leaves out the steps that are far from the median slope.
func (p *pace) slopeOver(spans int, noise float64) (slope, uncertainty float64) {
	var stepRoom [mostSpans]point
	steps := stepRoom[:0]
	for i := max(p.points.Len()-spans, 1); i < p.points.Len(); i++ {
		from, to := p.points.At(i-1), p.points.At(i)
		steps = append(steps, point{to.real - from.real, to.game - from.game})
	}
	usual := medianSlope(steps)
	miss := func(step point) float64 { return math.Abs(step.game - usual*step.real) }

	var missRoom [mostSpans]float64
	misses := missRoom[:0]
	for _, step := range steps {
		misses = append(misses, miss(step))
	}
	slices.Sort(misses)
	noise = max(noise, 4*measure.Percentile(misses, 0.5))

	// Within an unbroken run of steps the errors cancel, except at the two ends. Leaving out a step starts another run.
	sum, runs := point{}, 1.0
	for _, step := range steps {
		if miss(step) <= noise {
			sum = point{sum.real + step.real, sum.game + step.game}
		} else {
			runs++
		}
	}
	return sum.game / sum.real, noise * math.Sqrt(runs) / sum.real
}

// medianSlope sorts steps. A very short step has a wild slope, so unlike measure.Percentile, this median weighs each by its length.
func medianSlope(steps []point) float64 {
	slices.SortFunc(steps, func(a, b point) int { return cmp.Compare(a.game*b.real, b.game*a.real) })
	var half float64
	for _, step := range steps {
		half += min(step.real, paceSpan) / 2
	}
	i := 0
	for ; half > min(steps[i].real, paceSpan); i++ {
		half -= min(steps[i].real, paceSpan)
	}
	return steps[i].game / steps[i].real
}
