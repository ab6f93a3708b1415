// Package report is what "takt report" and the live page share: the statistics of a stream
// of frames, the verdict on them, and their plots.
package report

import (
	"encoding/json"
	"math"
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

	Facts measure.Verdict `json:"verdict"`
	Worst []WorstFrame    `json:"worst_frames"`
	Fall  *fall           `json:"fall,omitempty"`

	Stream  *timeline.Stream `json:"-"`
	Hitches []WorstFrame     `json:"-"`
	// HasSibling is set if the process has another swap chain, so the stream's name needs the address.
	HasSibling bool `json:"-"`
	// Unmarked leaves out loads and lower rates. The table, the page and the gates use it. It may be this summary.
	Unmarked *Summary `json:"-"`

	min      Figure
	curve    []curvePoint
	causes   []CommonCause
	standard standard
}

// Summarise works out a stream's statistics. targetHz is the user's target, or zero.
func Summarise(file string, stream *timeline.Stream, targetHz float64) *Summary {
	rest := stream.Unmarked()
	fell := longestFall(rest)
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
	s.Facts = s.judge()
	s.Unmarked.Facts = s.Facts
	return s
}

func figuresOf(stream *timeline.Stream, targetHz float64) *Summary {
	s := &Summary{
		Process: stream.Process, ProcessID: stream.ProcessID, SwapChain: stream.SwapChain, Sampled: stream.Sampled,
		loopSummary: summariseLoop(stream), screenSummary: summariseScreen(stream.Loop), TargetFPS: Unknown(),
		Stream: stream,
	}
	s.addStatistics()
	s.standard = standardFor(stream, targetHz)
	s.addLateFrames()
	s.Worst = s.standard.longestFrames()
	if hz := s.standard.hz(); hz > 0 {
		s.TargetFPS = Figure(hz)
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

func (s *Summary) late() (count int) {
	for _, frames := range s.LateFrames {
		count += frames
	}
	return count
}

// TimesJudged names the kind of time that the verdict, the hitches and the plot have.
func (s *Summary) TimesJudged() string {
	if s.standard.displayed {
		return "time on the display"
	}
	return "frame time"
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
