package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// curvePoint is a point of the percentile curve: 1 nine is 90%, 2 nines 99%.
type curvePoint struct {
	nines float64
	time  Figure
}

// addStatistics fills in the figures that need no target.
func (s *Summary) addStatistics() {
	stream := s.Stream
	sorted := slices.Clone(stream.Times)
	slices.Sort(sorted)
	at := func(p float64) Figure { return Milliseconds(measure.Percentile(sorted, p)) }
	s.Frames, s.Seconds, s.AverageFPS = len(sorted), Milliseconds(stream.Total)/1000, fps(len(sorted), stream.Total)
	s.min, s.P50, s.P95, s.P99, s.P999, s.Max = at(0), at(0.5), at(0.95), at(0.99), at(0.999), at(1)
	s.Low1, s.Low01, s.Low1ByTime = low(sorted, 100), low(sorted, 1000), lowByTime(sorted, stream.Total/100)
	s.Stutters = stutters(stream)
	const curveSteps = 200
	for i := range curveSteps + 1 {
		// One nine beyond the count of frames, so that a single spike shows.
		nines := (math.Log10(float64(len(sorted))) + 1) * float64(i) / curveSteps
		s.curve = append(s.curve, curvePoint{nines, at(1 - math.Pow(10, -nines))})
	}
	if stream.Sampled {
		from, to := stream.Span()
		s.Seconds = Milliseconds(to-from) / 1000
	}
	s.addDisplay()
}

// low is the rate of the slowest ⌊N/share⌋ + 1 frames.
func low(sorted []time.Duration, share int) Figure {
	slowest := sorted[len(sorted)-len(sorted)/share-1:]
	var total time.Duration
	for _, frameTime := range slowest {
		total += frameTime
	}
	return fps(len(slowest), total)
}

// lowByTime is the rate of the frame at which the slowest add up to budget.
func lowByTime(sorted []time.Duration, budget time.Duration) Figure {
	i := len(sorted) - 1
	for ; i > 0 && sorted[i] < budget; i-- {
		budget -= sorted[i]
	}
	return fps(1, sorted[i])
}

// stutters counts the frames over 2.5 times the trailing average. As in
// CapFrameX, the window ends with the frame itself and holds 10 × √(mean frame
// time in ms) frames, and a frame over 3 times the one before counts in it as that one.
// Otherwise a long hitch would hide those after it.
func stutters(stream *timeline.Stream) (count int) {
	const factor = 2.5
	whole, times := cmp.Or(stream.Whole, stream), stream.Times
	window := max(1, int(math.Round(10*math.Sqrt(float64(Milliseconds(whole.Total))/float64(len(whole.Times))))))
	earlier := stream.Earlier[max(len(stream.Earlier)-window-1, 0):] // a narrowed log's, which only feed the average
	if len(earlier) > 0 {
		times = slices.Concat(earlier, times)
	}
	counted := func(i int) time.Duration {
		if i > 0 && times[i]/3 > times[i-1] {
			return times[i-1]
		}
		return times[i]
	}
	var sum time.Duration
	for i, frameTime := range times {
		sum += counted(i)
		if i >= window {
			sum -= counted(i - window)
		}
		if i >= len(earlier) && float64(frameTime)*float64(min(i+1, window)) > factor*float64(sum) {
			count++
		}
	}
	return count
}

func (s *Summary) addDisplay() {
	stream := s.Stream
	s.NotDisplayed = Unknown()
	if stream.NotDisplayed != nil {
		s.NotDisplayed = Figure(stream.Unseen)
	}
	s.RenderedFPS = Unknown()
	if stream.Rendered != nil {
		var rendered float64
		for _, part := range stream.Rendered {
			rendered += float64(part)
		}
		s.RenderedFPS = Figure(math.Round(rendered*1000)/1000) / s.Seconds // a third is not exact in 32 bits
	}
	displayed := make([]time.Duration, 0, len(stream.DisplayedMs))
	for i, hidden := range stream.NotDisplayed {
		if hidden {
			s.NotDisplayed++
		} else if stream.DisplayedMs != nil && stream.DisplayedMs[i] > 0 && stream.DisplayedMs[i] < 1e12 {
			displayed = append(displayed, time.Duration(math.Round(float64(stream.DisplayedMs[i])*1e4))*100) // Logs count in 100 ns.
		}
	}
	s.DisplayedP99 = Unknown()
	if len(displayed) > 0 {
		slices.Sort(displayed)
		s.DisplayedP99 = Milliseconds(measure.Percentile(displayed, 0.99))
	}
	var sum, count Figure
	for _, animationError := range stream.AnimationErrorMs {
		if e := Figure(math.Abs(float64(animationError))); e.Known() {
			sum, count = sum+e, count+1
		}
	}
	s.AnimationError = sum / count
}
