package report

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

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
