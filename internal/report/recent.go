package report

import (
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// This file has what the live page takes from the report.

// Recent is the latest frames of a running loop.
type Recent struct {
	LastFrame int64
	Interval  time.Duration // the usual frame time

	all *Summary // with loads and lower rates
}

// WritePage writes what "takt report --html" would for a recording. targetHz may be zero.
func WritePage(w io.Writer, name string, recording io.Reader, targetHz float64) error {
	stream, warnings, err := timeline.ReadRecording(recording)
	if err != nil {
		return err
	}
	return Page{Files: [][]*Summary{{Summarise(name, stream, targetHz)}}, Warnings: warnings}.Write(w)
}

// ReadRecent reads a short recording. targetHz may be zero.
func ReadRecent(recording io.Reader, targetHz float64) (Recent, error) {
	stream, _, err := timeline.ReadRecording(recording)
	if err != nil {
		return Recent{}, err
	}
	s := Summarise("the ring", stream, targetHz)
	r := Recent{all: s, Interval: time.Duration(s.P50 * Figure(time.Millisecond))}
	for f := range s.Stream.Frames() {
		r.LastFrame = f.Number
	}
	return r, nil
}

// recentPage is what recent.html shows.
type recentPage struct {
	Verdict  string
	Class    string
	Figures  [][]string
	Span     time.Duration
	Plot     *chart
	CutOff   bool // the plot lacks the top of a frame
	PartKeys []string
	Causes   []CommonCause
	Advice   []advice
	CloseUps []closeUp
}

// Doubt takes the place of the verdict and the figures, if it has a text.
type Doubt struct {
	Text string
	Bad  bool
}

// HTML shows the frames on a plot of the last span.
func (r Recent) HTML(span time.Duration, doubt Doubt) (template.HTML, error) {
	const mostCloseUps = 4
	s := r.all.Unmarked
	p := &recentPage{
		Verdict: s.judgement(), Class: "pass", Span: span, Plot: partsPlot(r.all, span), PartKeys: partKeys(s),
		Causes: s.causes, Advice: adviceFor([]*Summary{s}), CloseUps: closeUps(s, seriesClass(0), mostCloseUps),
	}
	p.CutOff = float64(r.all.Max) > p.Plot.down.most
	if len(s.Hitches) > 0 {
		p.Verdict += " " + s.Hitches[0].sentence("")
	}
	if s.Stream.Loop.Paused {
		p.Verdict = "The game is paused. " + p.Verdict
	}
	if doubt.Text != "" {
		p.Verdict, p.Class = doubt.Text, ""
	}
	if doubt.Bad || doubt.Text == "" && s.misses() {
		p.Class = "FAIL"
	}
	for i := range p.CloseUps {
		p.CloseUps[i].Open, p.CloseUps[i].At = true, Unknown()
	}
	shown := []string{LabelAverage, LabelP99, LabelLongest, LabelLate, LabelHeadroom, LabelDroppedTicks, LabelToScreen}
	for _, line := range SideBySide(s) {
		if slices.Contains(shown, line[0]) && doubt.Text == "" {
			p.Figures = append(p.Figures, line)
		}
	}
	return fragment("recent.html", p)
}

// agoChart ends at the present.
func agoChart(label string, span time.Duration, most, budget Figure) *chart {
	c := newChart(label, axis{least: -span.Seconds()}, axis{most: max(float64(most), 0.001)}, budget)
	for _, value := range c.across.steps(5) {
		c.XTicks = append(c.XTicks, axisTick{c.across.place(value), withUnit(value+0, " s")})
	}
	return c
}

// partsPlot stacks each frame's parts. A long hitch is cut off, or it would flatten the rest.
func partsPlot(s *Summary, span time.Duration) *chart {
	const buckets = 400
	usual := max(s.P50, s.budget())
	c := agoChart("Frame times, by part", span, min(max(s.Max*1.15, 1.5*usual), 8*usual), s.budget())
	_, end := s.Stream.Span()
	loop, frames := s.Stream.Loop, envelope(s.Stream.Frames(), span/buckets+1)
	names := Phases(0, &timeline.Parts{}, loop.Hosted)
	// Each area reaches from the top of its part to the bottom of the plot, and the next is drawn over it.
	for top := len(names) - 1; top >= 0; top-- {
		var area pen
		area.to(c.point((frames[0].At - end).Seconds(), 0))
		for i, f := range frames {
			var height time.Duration
			for part, p := range Phases(f.Length, loop.Parts.At(f.Index), loop.Hosted) {
				if part <= top {
					height += p.Length
				}
			}
			until := end
			if i+1 < len(frames) {
				until = frames[i+1].At
			}
			area.step(c.point((f.At-end).Seconds(), Milliseconds(height)), c.across.place((until - end).Seconds()))
		}
		area.to(c.point(0, 0))
		c.Lines = append(c.Lines, chartLine{"area " + names[top].Name, area.String()})
	}
	return c
}

// Point is a time that was measured so long ago.
type Point struct{ Ago, Value time.Duration }

// PlotRecent draws a line through points of the last span, oldest first.
func PlotRecent(label string, span time.Duration, points []Point) (template.HTML, error) {
	var most Figure
	for _, p := range points {
		most = max(most, Milliseconds(p.Value))
	}
	c := agoChart(label, span, max(most*1.15, 1), 0)
	var line pen
	for _, p := range points {
		point := c.point(-p.Ago.Seconds(), Milliseconds(p.Value))
		line.to(point)
		c.Dots = append(c.Dots, point)
	}
	c.Lines = []chartLine{{fmt.Sprint("curve ", seriesClass(0)), line.String()}}
	return fragment("chart", c)
}
