package report

import (
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

const (
	plotBuckets = 1000
	mostDots    = 100 // so many frames are each marked
	seriesKinds = 6   // as style.css has styles for
)

func seriesClass(i int) string { return fmt.Sprint("series", i%seriesKinds) }

// sharedAxes lets the plots of several streams be compared by eye. The one for frame
// times turns logarithmic when spikes would flatten the ordinary frames.
func sharedAxes(streams []*Summary) (across, down axis) {
	shortest, median, longest := math.Inf(1), math.Inf(1), 0.0
	across.least = math.Inf(1)
	for _, s := range streams {
		budget := float64(s.budget())
		shortest, median, longest = min(shortest, float64(s.min)), min(median, float64(s.P50)), max(longest, float64(s.Max), budget)
		if len(s.Hitches) > 0 { // the display's time can be longer than any frame time
			longest = max(longest, float64(s.Hitches[0].Time))
		}
		if budget > 0 {
			shortest = min(shortest, budget)
		}
		from, to := s.Stream.Span()
		across.least, across.most = min(across.least, from.Seconds()), max(across.most, to.Seconds(), from.Seconds()+0.001)
	}
	if median > 0 && longest > 8*median {
		return across, axis{max(shortest, median/20) / 1.2, longest * 1.2, true}
	}
	return across, axis{most: max(longest*1.15, 0.001)}
}

// envelope thins frames to the shortest and the longest of each span
// of time, in their order. Averaging would erase the spikes.
func envelope(frames iter.Seq[timeline.Frame], span time.Duration) (kept []timeline.Frame) {
	var shortest, longest timeline.Frame
	bucket := time.Duration(-1)
	flush := func() {
		switch {
		case bucket < 0:
		case shortest == longest:
			kept = append(kept, longest)
		case shortest.At <= longest.At:
			kept = append(kept, shortest, longest)
		default:
			kept = append(kept, longest, shortest)
		}
	}
	for f := range frames {
		switch {
		case f.At/span != bucket:
			flush()
			bucket, shortest, longest = f.At/span, f, f
		case f.Length < shortest.Length:
			shortest = f
		case f.Length > longest.Length:
			longest = f
		}
	}
	flush()
	return kept
}

func frameTimePlot(s *Summary, class string, across, down axis) *chart {
	c := newChart(s.TimesJudged(), across, down, s.budget())
	for _, value := range across.steps(5) {
		c.XTicks = append(c.XTicks, axisTick{across.place(value), withUnit(value, " s")})
	}
	breaks := c.addGaps(s.Stream)
	var line pen
	for _, f := range envelope(s.standard.frames(), time.Duration((across.most-across.least)*1e9/plotBuckets)+1) {
		for ; len(breaks) > 0 && breaks[0] <= f.Index; breaks = breaks[1:] {
			line.down = false
		}
		line.to(c.point(f.At.Seconds(), Milliseconds(f.Length)))
		line.to(c.point((f.At + f.Length).Seconds(), Milliseconds(f.Length)))
		if s.Frames <= mostDots {
			c.Dots = append(c.Dots, c.point((f.At+f.Length/2).Seconds(), Milliseconds(f.Length)))
		}
	}
	c.Lines = []chartLine{{class, line.String()}}
	for _, w := range s.Hitches {
		c.Rings = append(c.Rings, c.point(float64(w.At+w.Time/2000), w.Time))
	}
	return c
}

// addGaps shades what was left out, and returns the frames before which the line breaks.
func (c *chart) addGaps(stream *timeline.Stream) (breaks []int) {
	const thinnest = 0.3
	stream.EachGap(func(gap timeline.Gap, at time.Duration) {
		name := GapName(gap.Kind)
		if name == "" {
			return
		}
		breaks = append(breaks, gap.Before)
		from, to := c.across.place(at.Seconds()), c.across.place((at + gap.Length).Seconds())
		band := box{X: min(from, 100-thinnest), Width: max(to-from, thinnest), Height: 100, Class: gapStyles[gap.Kind].class, Title: fmt.Sprintf("%s, %.2f s", name, gap.Length.Seconds())}
		// Bands that touch are joined, so that the page stays small.
		if last := len(c.Bands) - 1; last >= 0 && band.X < c.Bands[last].X+c.Bands[last].Width && band.Width == thinnest {
			c.Bands[last].Width = max(c.Bands[last].Width, band.X+band.Width-c.Bands[last].X)
		} else {
			c.Bands = append(c.Bands, band)
		}
	})
	return breaks
}

// gapStyles has the kinds of gap that a plot shades, with their classes in style.css.
var gapStyles = [...]struct{ name, class string }{
	timeline.Lost: {"lost frames", "lost"}, timeline.Load: {"load", "load"}, timeline.LowerRate: {"lower rate", "lower"}, timeline.Unfinished: {"not recorded", "lost"},
}

// percentilePlot gives each further nine the same width, as hitches are in the tail.
func percentilePlot(streams []*Summary, down axis) *chart {
	across, budget := axis{most: 1}, streams[0].budget()
	for _, s := range streams {
		across.most = max(across.most, s.curve[len(s.curve)-1].nines)
		if s.budget() != budget {
			budget = 0
		}
	}
	c := newChart("Frame time by percentile", across, down, budget)
	for i, s := range streams {
		var line pen
		for _, point := range s.curve {
			line.to(c.point(point.nines, point.time))
		}
		c.Lines = append(c.Lines, chartLine{"curve " + seriesClass(i), line.String()})
	}
	c.XTicks = []axisTick{{0, "0%"}}
	for nines, every := 1, int(across.most)/5+1; float64(nines) <= across.most*0.95; nines += every {
		c.XTicks = append(c.XTicks, axisTick{across.place(float64(nines)), fmt.Sprintf("%.*f%%", max(0, nines-2), 100-100*math.Pow10(-nines))})
	}
	return c
}
