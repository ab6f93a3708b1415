package report

import (
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// This file has what the live page takes from the report.

const (
	shownFor = 10 * time.Second
	// judgedFor is the span that stands for the present. In that time one hitch is under 1% of a game's frames.
	judgedFor = 2 * time.Second
)

// WritePage writes what "takt report --html" would for all that a ring holds.
func WritePage(w io.Writer, ring *capture.Ring) error {
	stream, warnings, err := timeline.ReadRows(ring.Latest(math.MaxInt64))
	if err != nil {
		return err
	}
	return Page{Files: [][]*Summary{{Summarise("the last seconds", stream, 0)}}, Warnings: warnings}.Write(w)
}

// recentPage is what recent.html shows.
type recentPage struct {
	// Now is the verdict on the present, and Earlier is on the trouble in all of the plot.
	Now, Earlier    measure.Verdict
	NowSpan, Covers string
	Figures         [][]string
	Span            time.Duration
	Plot            *chart
	CutOff          bool // the plot lacks the top of a frame
	PartKeys        []string
	Causes          []CommonCause
	Advice          []advice
	CloseUps        []closeUp
}

// WriteRecent writes the live page's view of a ring.
func WriteRecent(w io.Writer, ring *capture.Ring) error {
	const mostCloseUps = 4
	reader := ring.Latest(shownFor)
	stream, _, err := timeline.ReadRows(reader)
	if errors.Is(err, timeline.ErrNoFrames) {
		var page recentPage
		page.Now.Add(measure.Unknown, "No frame has ended yet. Either the game is still loading, or the ring is not one of its loop's observers.")
		return templates().ExecuteTemplate(w, "recent.html", page)
	} else if err != nil {
		return err
	}
	silence, stuck := reader.Silence()
	if frames := stream.Len(); silence == 0 && frames > 1 { // the latest frame is judged when the next one ends
		stream = stream.Between(0, stream.Total-stream.Time(frames-1))
	}
	s := figuresOf(stream, 0)
	page := recentPage{Span: shownFor, PartKeys: partKeys(s), Causes: s.causes, Advice: adviceFor([]*Summary{s}), CloseUps: closeUps(s, seriesClass(0), mostCloseUps)}
	end := stream.Total // a ring has no gaps
	page.Covers = fmt.Sprintf("The last %.0f s", math.Ceil(min(end, shownFor).Seconds()))
	present := s.standard.gather(end-judgedFor, end)
	if present.latest != nil {
		s.TargetFPS = Figure(present.latest.hz)
	}
	page.Plot = partsPlot(s, end)
	page.CutOff = float64(s.Max) > page.Plot.down.most

	ago := func(at time.Duration) string { return fmt.Sprintf("%.1f s ago", (end + silence - at).Seconds()) }
	when := func(w WorstFrame) string {
		return ", until " + ago(time.Duration((w.At+w.Time/1000)*Figure(time.Second)))
	}
	switch {
	case stuck:
		page.Now.Add(measure.Failed, "A frame has not ended for %.0f s: the game is hung, loading or hidden.", math.Floor(silence.Seconds()))
	case silence > 0:
		page.Now.Add(measure.Unknown, "No frame has come for %.0f s: the loop has ended, or is not being run.", math.Floor(silence.Seconds()))
	case present.latest == nil && present.loading > 0:
		page.Now.Add(measure.Unknown, "The game is loading.")
	default:
		page.NowSpan = fmt.Sprintf("The last %.0f s", judgedFor.Seconds())
		s.standard.addRates(&page.Now, present, present.latest)
		s.standard.addHang(&page.Now, present, when)
		present.addTicksAndStates(&page.Now, true)
	}
	if silence > 0 {
		page.Covers += " that it ran"
	}
	if stream.Loop.Panicked > 0 {
		page.Now.Add(measure.Failed, "The game panicked in frame %d.", stream.Loop.Panicked)
	}
	page.Earlier = s.trouble(end, ago, when)
	for i := range page.CloseUps {
		page.CloseUps[i].Open, page.CloseUps[i].At = true, Unknown()
	}
	shown := []string{LabelAverage, LabelP99, LabelLongest, LabelLate, LabelHeadroom, LabelDroppedTicks, LabelToScreen}
	for _, line := range SideBySide(s) {
		if slices.Contains(shown, line[0]) && silence == 0 {
			page.Figures = append(page.Figures, line)
		}
	}
	return templates().ExecuteTemplate(w, "recent.html", page)
}

// trouble says what happened in all of the plot, and how long ago.
func (s *Summary) trouble(end time.Duration, ago func(time.Duration) string, when func(WorstFrame) string) (v measure.Verdict) {
	var first, last timeline.Frame
	for f := range s.standard.frames() {
		if s.standard.judge(f).lateBy == 0 {
			continue
		}
		if last = f; first.Number == 0 {
			first = f
		}
	}
	if first != last {
		var spell measure.RateTally
		for _, r := range s.standard.gather(first.At, last.At+last.Length).rates {
			spell.Merge(r.RateTally)
		}
		since := "From " + ago(first.At) + " until"
		if first.Index == 0 { // it may have begun before the plot
			since = "Until"
		}
		v.Add(measure.Remark, "%s %s, %s, and it averaged %.0f frames a second.", since, ago(last.At+last.Length), lateText(spell), spell.Average())
	}
	all := s.standard.gather(0, end)
	if !s.standard.addHang(&v, all, when) && len(s.Hitches) > 0 {
		v.Add(measure.Remark, "%s", s.standard.hitchSentence(s.Hitches[0], when))
	}
	all.addTicksAndStates(&v, false)
	return v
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
func partsPlot(s *Summary, end time.Duration) *chart {
	const buckets, span = 400, shownFor
	usual := max(s.P50, s.budget())
	c := agoChart("Frame times, by part", span, min(max(s.Max*1.15, 1.5*usual), 8*usual), s.budget())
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
	var html strings.Builder
	err := templates().ExecuteTemplate(&html, "chart", c)
	return template.HTML(html.String()), err
}
