package report

import (
	"cmp"
	"math"
	"sync"
	"time"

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
	var others sync.WaitGroup // These take as long as the percentiles, so they use another core.
	others.Go(s.addDisplay)
	others.Go(func() { s.Stutters = stutters(stream) })
	defer others.Wait()
	sorted := rank(stream.Len(), stream.Time)
	at := sorted.percentile
	s.Frames, s.Seconds, s.AverageFPS = sorted.count, Milliseconds(stream.Total)/1000, fps(sorted.count, stream.Total)
	s.min, s.P50, s.P95, s.P99, s.P999, s.Max = at(0), at(0.5), at(0.95), at(0.99), at(0.999), at(1)
	s.Low1, s.Low01, s.Low1ByTime = low(sorted, 100), low(sorted, 1000), lowByTime(sorted, stream.Total/100)
	const curveSteps = 200
	for i := range curveSteps + 1 {
		// One nine beyond the count of frames, so that a single spike shows.
		nines := (math.Log10(float64(sorted.count)) + 1) * float64(i) / curveSteps
		s.curve = append(s.curve, curvePoint{nines, at(1 - math.Pow(10, -nines))})
	}
	if stream.Sampled {
		from, to := stream.Span()
		s.Seconds = Milliseconds(to-from) / 1000
	}
}

// low is the rate of the slowest ⌊N/share⌋ + 1 frames.
func low(sorted ranking, share int) Figure {
	frames, total := 0, time.Duration(0)
	for frameTime := range sorted.longestFirst {
		frames, total = frames+1, total+frameTime
		if frames > sorted.count/share {
			break
		}
	}
	return fps(frames, total)
}

// lowByTime is the rate of the frame at which the slowest add up to budget.
func lowByTime(sorted ranking, budget time.Duration) Figure {
	for frameTime := range sorted.longestFirst {
		if frameTime >= budget {
			return fps(1, frameTime)
		}
		budget -= frameTime
	}
	return Unknown()
}

// stutters counts the frames over 2.5 times the trailing average. As in
// CapFrameX, the window ends with the frame itself and holds 10 × √(mean frame
// time in ms) frames, and a frame over 3 times the one before counts in it as that one.
// Otherwise a long hitch would hide those after it.
func stutters(stream *timeline.Stream) (count int) {
	const factor = 2.5
	whole := cmp.Or(stream.Whole, stream)
	window := max(1, int(math.Round(10*math.Sqrt(float64(Milliseconds(whole.Total))/float64(max(whole.Len(), 1))))))
	earlier := min(stream.Earlier, window+1) // a narrowed log's frames, which only feed the average
	trailing := make([]time.Duration, min(window, earlier+stream.Len()))
	var sum, previous time.Duration
	for i := range earlier + stream.Len() {
		var frameTime time.Duration
		if i < earlier {
			frameTime = whole.Time(stream.Earlier - earlier + i)
		} else {
			frameTime = stream.Time(i - earlier)
		}
		counted := frameTime
		if i > 0 && frameTime/3 > previous {
			counted = previous
		}
		sum += counted - trailing[i%window]
		trailing[i%window], previous = counted, frameTime
		if i >= earlier && float64(frameTime)*float64(min(i+1, window)) > factor*float64(sum) {
			count++
		}
	}
	return count
}

func (s *Summary) addDisplay() {
	stream, display := s.Stream, &s.Stream.Display
	s.NotDisplayed, s.RenderedFPS = Unknown(), Unknown()
	var dropped, rendered, errorSum, errorCount Figure
	for i := range min(stream.Len(), max(display.Dropped.Len(), display.Multipliers.Len(), display.AnimationErrors.Len())) {
		if stream.Dropped(i) {
			dropped++
		}
		if multiplier := display.Multipliers.At(stream.Stored(i)); multiplier > 0 {
			rendered += 1 / Figure(multiplier)
		}
		if e := display.AnimationErrors.At(stream.Stored(i)); e != timeline.Missing {
			errorSum, errorCount = errorSum+Milliseconds(e.Abs()), errorCount+1
		}
	}
	s.AnimationError = errorSum / errorCount
	if display.Dropped.Len() > 0 {
		s.NotDisplayed = dropped + Figure(display.Unseen)
	}
	if display.Multipliers.Len() > 0 {
		s.RenderedFPS = Figure(math.Round(float64(rendered)*1000)/1000) / Figure(stream.Total.Seconds()) // thirds do not add up exactly
	}
	s.DisplayedP99 = rank(min(stream.Len(), display.Times.Len()), func(i int) time.Duration {
		return cmp.Or(stream.DisplayTime(i), timeline.Missing)
	}).percentile(0.99)
}
