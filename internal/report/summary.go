package report

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/internal/framelog"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/printable"
)

// figure is a statistic that a log may lack: it is then NaN, and null in JSON.
type figure float64

func unknown() figure { return figure(math.NaN()) }

func (f figure) known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

func (f figure) MarshalJSON() ([]byte, error) {
	if !f.known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

func ms(d time.Duration) figure { return figure(d) / figure(time.Millisecond) }

func fps(frames int, total time.Duration) figure { return figure(frames) * 1000 / ms(total) }

// summary is the statistics of one stream, laid out as its JSON.
type summary struct {
	File      string          `json:"file"`
	Format    framelog.Format `json:"format"`
	Process   string          `json:"process"`
	ProcessID string          `json:"process_id"`
	SwapChain string          `json:"swap_chain"`
	Sampled   bool            `json:"sampled"`

	TargetFPS  figure         `json:"target_fps"`
	LateFrames map[string]int `json:"late_frames"`

	Frames     int    `json:"frames"`
	Seconds    figure `json:"seconds"`
	AverageFPS figure `json:"avg_fps"`
	P50        figure `json:"p50_ms"`
	P95        figure `json:"p95_ms"`
	P99        figure `json:"p99_ms"`
	P999       figure `json:"p99_9_ms"`
	Max        figure `json:"max_ms"`
	Low1       figure `json:"low_1pct_fps"`
	Low01      figure `json:"low_0_1pct_fps"`
	Low1ByTime figure `json:"low_1pct_time_fps"`
	Stutters   int    `json:"stutters"`

	RenderedFPS    figure `json:"rendered_fps"`
	NotDisplayed   figure `json:"not_displayed"`
	DisplayedP99   figure `json:"displayed_p99_ms"`
	AnimationError figure `json:"animation_error_ms"`

	loopSummary
	screenSummary

	Worst []worstFrame `json:"worst_frames"`
	Fall  *fall        `json:"fall,omitempty"`

	stream     *framelog.Stream
	min        figure
	curve      []curvePoint
	hitches    []worstFrame
	causes     []commonCause
	hostsRate  bool // its target is only the rate that a host gave it
	hasSibling bool // another swap chain of its process
	// unmarked is the summary without loads and lower rates, which people and gates are given. It may be this one.
	unmarked *summary
}

// curvePoint is a point of the percentile curve: 1 nine is 90%, 2 nines 99%.
type curvePoint struct {
	nines float64
	time  figure
}

// summarise takes the user's target, or zero.
func summarise(file string, format framelog.Format, stream *framelog.Stream, targetHz float64) *summary {
	rest := stream.Unmarked()
	fell := longestFall(rest)
	targetHz = cmp.Or(targetHz, rateBeforeFall(cmp.Or(stream.Whole, stream)))
	s := figuresOf(stream, targetHz)
	s.unmarked = s
	if rest != stream {
		s.unmarked = figuresOf(rest, targetHz)
	}
	if !stream.Sampled {
		s.Fall, s.unmarked.Fall = fell, fell
	}
	// A frame drops ticks because of the one before, so leaving it out must not hide them.
	s.Stutters, s.unmarked.DroppedTicks = s.unmarked.Stutters, s.DroppedTicks
	s.File, s.Format, s.unmarked.File = file, format, file
	return s
}

func figuresOf(stream *framelog.Stream, targetHz float64) *summary {
	sorted := slices.Clone(stream.Times)
	slices.Sort(sorted)
	at := func(p float64) figure { return ms(measure.Percentile(sorted, p)) }
	s := &summary{
		Process: stream.Process, ProcessID: stream.ProcessID, SwapChain: stream.SwapChain, Sampled: stream.Sampled,
		Frames: len(sorted), Seconds: ms(stream.Total) / 1000, AverageFPS: fps(len(sorted), stream.Total),
		P50: at(0.5), P95: at(0.95), P99: at(0.99), P999: at(0.999), Max: at(1),
		Low1: low(sorted, 100), Low01: low(sorted, 1000), Low1ByTime: lowByTime(sorted, stream.Total/100),
		Stutters: stutters(stream), loopSummary: summariseLoop(stream), screenSummary: summariseScreen(stream.Loop), TargetFPS: unknown(),
		stream: stream, min: at(0),
	}
	const curveSteps = 200
	for i := range curveSteps + 1 {
		// One nine beyond the count of frames, so that a single spike shows.
		nines := (math.Log10(float64(len(sorted))) + 1) * float64(i) / curveSteps
		s.curve = append(s.curve, curvePoint{nines, at(1 - math.Pow(10, -nines))})
	}
	if stream.Sampled {
		from, to := stream.Span()
		s.Seconds = ms(to-from) / 1000
	}
	s.addDisplay()
	standard := standardFor(stream, targetHz)
	s.LateFrames, s.hitches, s.causes = standard.countLate(), standard.hitches(s.P50), standard.commonCauses()
	s.Worst = standard.longestFrames(stream.Frames())
	s.hostsRate = targetHz == 0 && stream.Loop != nil && stream.Loop.ByHost
	if standard.hz > 0 {
		s.TargetFPS = figure(standard.hz)
	}
	return s
}

// budget is the frame time at the target, or zero.
func (s *summary) budget() figure {
	if !s.TargetFPS.known() {
		return 0
	}
	return 1000 / s.TargetFPS
}

// low is the rate of the slowest ⌊N/share⌋ + 1 frames.
func low(sorted []time.Duration, share int) figure {
	slowest := sorted[len(sorted)-len(sorted)/share-1:]
	var total time.Duration
	for _, frameTime := range slowest {
		total += frameTime
	}
	return fps(len(slowest), total)
}

// lowByTime is the rate of the frame at which the slowest add up to budget.
func lowByTime(sorted []time.Duration, budget time.Duration) figure {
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
func stutters(stream *framelog.Stream) (count int) {
	const factor = 2.5
	whole, times := cmp.Or(stream.Whole, stream), stream.Times
	window := max(1, int(math.Round(10*math.Sqrt(float64(ms(whole.Total))/float64(len(whole.Times))))))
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

func (s *summary) addDisplay() {
	stream := s.stream
	s.NotDisplayed = unknown()
	if stream.NotDisplayed != nil {
		s.NotDisplayed = figure(stream.Unseen)
	}
	s.RenderedFPS = unknown()
	if stream.Rendered != nil {
		var rendered float64
		for _, part := range stream.Rendered {
			rendered += float64(part)
		}
		s.RenderedFPS = figure(math.Round(rendered*1000)/1000) / s.Seconds // a third is not exact in 32 bits
	}
	displayed := make([]time.Duration, 0, len(stream.DisplayedMs))
	for i, hidden := range stream.NotDisplayed {
		if hidden {
			s.NotDisplayed++
		} else if stream.DisplayedMs != nil && stream.DisplayedMs[i] > 0 && stream.DisplayedMs[i] < 1e12 {
			displayed = append(displayed, time.Duration(math.Round(float64(stream.DisplayedMs[i])*1e4))*100) // Logs count in 100 ns.
		}
	}
	s.DisplayedP99 = unknown()
	if len(displayed) > 0 {
		slices.Sort(displayed)
		s.DisplayedP99 = ms(measure.Percentile(displayed, 0.99))
	}
	var sum, count figure
	for _, animationError := range stream.AnimationErrorMs {
		if e := figure(math.Abs(float64(animationError))); e.known() {
			sum, count = sum+e, count+1
		}
	}
	s.AnimationError = sum / count
}

// name tells a stream from the others of its file. It is safe to print.
func (s *summary) name() string {
	name := s.Process
	if s.ProcessID != "" {
		name += " (" + s.ProcessID + ")"
	}
	if s.hasSibling {
		name += " " + s.SwapChain
	}
	return printable.Text(strings.TrimSpace(name))
}

// title tells a stream from those of every file. It is safe to print.
func (s *summary) title() string {
	if s.name() == "" {
		return printable.Text(s.File)
	}
	return printable.Text(s.File) + ": " + s.name()
}
