// Package report is what "takt report" and the live page share: the statistics of a stream
// of frames, the verdict on them, and their plots.
package report

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// Figure is a statistic that a log may lack: it is then NaN, and null in JSON.
type Figure float64

// Unknown returns the figure that a log lacks.
func Unknown() Figure { return Figure(math.NaN()) }

// Known reports whether the figure is a finite number.
func (f Figure) Known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON writes null for an unknown figure.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// Milliseconds converts a duration to the unit of most figures.
func Milliseconds(d time.Duration) Figure { return Figure(d) / Figure(time.Millisecond) }

func fps(frames int, total time.Duration) Figure { return Figure(frames) * 1000 / Milliseconds(total) }

// Summary is the statistics of one stream, laid out as its JSON.
type Summary struct {
	File      string `json:"file"`
	Format    string `json:"format"`
	Process   string `json:"process"`
	ProcessID string `json:"process_id"`
	SwapChain string `json:"swap_chain"`
	Sampled   bool   `json:"sampled"`

	TargetFPS  Figure         `json:"target_fps"`
	LateFrames map[string]int `json:"late_frames"`

	Frames     int    `json:"frames"`
	Seconds    Figure `json:"seconds"`
	AverageFPS Figure `json:"avg_fps"`
	P50        Figure `json:"p50_ms"`
	P95        Figure `json:"p95_ms"`
	P99        Figure `json:"p99_ms"`
	P999       Figure `json:"p99_9_ms"`
	Max        Figure `json:"max_ms"`
	Low1       Figure `json:"low_1pct_fps"`
	Low01      Figure `json:"low_0_1pct_fps"`
	Low1ByTime Figure `json:"low_1pct_time_fps"`
	Stutters   int    `json:"stutters"`

	RenderedFPS    Figure `json:"rendered_fps"`
	NotDisplayed   Figure `json:"not_displayed"`
	DisplayedP99   Figure `json:"displayed_p99_ms"`
	AnimationError Figure `json:"animation_error_ms"`

	loopSummary
	screenSummary

	Worst []WorstFrame `json:"worst_frames"`
	Fall  *fall        `json:"fall,omitempty"`

	Stream  *timeline.Stream `json:"-"`
	Hitches []WorstFrame     `json:"-"`
	// HasSibling is set if the process has another swap chain, so the stream's name needs the address.
	HasSibling bool `json:"-"`
	// Unmarked leaves out loads and lower rates. The table, the page and the gates use it. It may be this summary.
	Unmarked *Summary `json:"-"`

	min       Figure
	curve     []curvePoint
	causes    []CommonCause
	hostsRate bool // the target is only the rate that a host gave the game
}

// curvePoint is a point of the percentile curve: 1 nine is 90%, 2 nines 99%.
type curvePoint struct {
	nines float64
	time  Figure
}

// Summarise works out a stream's statistics. targetHz is the user's target, or zero.
func Summarise(file string, stream *timeline.Stream, targetHz float64) *Summary {
	rest := stream.Unmarked()
	fell := longestFall(rest)
	targetHz = cmp.Or(targetHz, rateBeforeFall(cmp.Or(stream.Whole, stream)))
	s := figuresOf(stream, targetHz)
	s.Unmarked = s
	if rest != stream {
		s.Unmarked = figuresOf(rest, targetHz)
	}
	if !stream.Sampled {
		s.Fall, s.Unmarked.Fall = fell, fell
	}
	// A frame drops ticks because the frame before was long, so its drops count even if the frame is left out.
	s.Stutters, s.Unmarked.DroppedTicks = s.Unmarked.Stutters, s.DroppedTicks
	s.File, s.Unmarked.File = file, file
	return s
}

func figuresOf(stream *timeline.Stream, targetHz float64) *Summary {
	sorted := slices.Clone(stream.Times)
	slices.Sort(sorted)
	at := func(p float64) Figure { return Milliseconds(measure.Percentile(sorted, p)) }
	s := &Summary{
		Process: stream.Process, ProcessID: stream.ProcessID, SwapChain: stream.SwapChain, Sampled: stream.Sampled,
		Frames: len(sorted), Seconds: Milliseconds(stream.Total) / 1000, AverageFPS: fps(len(sorted), stream.Total),
		P50: at(0.5), P95: at(0.95), P99: at(0.99), P999: at(0.999), Max: at(1),
		Low1: low(sorted, 100), Low01: low(sorted, 1000), Low1ByTime: lowByTime(sorted, stream.Total/100),
		Stutters: stutters(stream), loopSummary: summariseLoop(stream), screenSummary: summariseScreen(stream.Loop), TargetFPS: Unknown(),
		Stream: stream, min: at(0),
	}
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
	standard := standardFor(stream, targetHz)
	s.LateFrames, s.Hitches, s.causes = standard.countLate(), standard.hitches(s.P50), standard.commonCauses()
	s.Worst = standard.longestFrames(stream.Frames())
	s.hostsRate = targetHz == 0 && stream.Loop != nil && stream.Loop.ByHost
	if standard.hz > 0 {
		s.TargetFPS = Figure(standard.hz)
	}
	return s
}

// budget is the frame time at the target, or zero.
func (s *Summary) budget() Figure {
	if !s.TargetFPS.Known() {
		return 0
	}
	return 1000 / s.TargetFPS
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

// Name tells a stream from the others of its file. It is safe to print.
func (s *Summary) Name() string {
	name := s.Process
	if s.ProcessID != "" {
		name += " (" + s.ProcessID + ")"
	}
	if s.HasSibling {
		name += " " + s.SwapChain
	}
	return Printable(strings.TrimSpace(name))
}

// Title tells a stream from those of every file. It is safe to print.
func (s *Summary) Title() string {
	if s.Name() == "" {
		return Printable(s.File)
	}
	return Printable(s.File) + ": " + s.Name()
}
