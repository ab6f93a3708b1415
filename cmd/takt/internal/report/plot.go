package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// No text from a log is drawn into a plot, so its SVG can go into the page as it is.

const (
	plotWidth   = 780 // points
	plotBuckets = 1000
)

// seriesColour cycles through Okabe and Ito's colours, which colour-blind readers can tell apart.
func seriesColour(i int) color.RGBA {
	palette := [...]color.RGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
		{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x33, 0x33, 0x33, 0xff},
	}
	return palette[i%len(palette)]
}

// timeAxis is the frame-time axis that plots share, so that they compare by eye.
type timeAxis struct {
	bottom, top float64
	logarithmic bool
}

// axisFor turns logarithmic when spikes would flatten the ordinary frames.
func axisFor(streams []*summary) timeAxis {
	shortest, median, longest := math.Inf(1), math.Inf(1), 0.0
	for _, s := range streams {
		shortest, median, longest = min(shortest, float64(s.min)), min(median, float64(s.P50)), max(longest, float64(s.Max))
	}
	if median > 0 && longest > 8*median {
		return timeAxis{bottom: max(shortest, median/20) / 1.2, top: longest * 1.2, logarithmic: true}
	}
	return timeAxis{top: max(longest*1.08, 0.001)}
}

func (a timeAxis) point(x float64, frameTime figure) plotter.XY {
	return plotter.XY{X: x, Y: max(float64(frameTime), a.bottom)}
}

func newPlot(xLabel string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text = xLabel // The page names the other axis: a label here would cost a quarter of the height.
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font.Variant, axis.Tick.Label.Font.Variant = "Sans", "Sans"
		axis.Label.TextStyle.Font.Size, axis.Label.Padding = 10, 4
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 0xdd}, color.Gray{Y: 0xdd}
	p.Add(grid)
	return p
}

func (a timeAxis) render(p *plot.Plot, height vg.Length) (template.HTML, error) {
	p.Y.Min, p.Y.Max = a.bottom, a.top
	if a.logarithmic {
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	canvas := vgsvg.New(plotWidth, height)
	p.Draw(draw.Crop(draw.New(canvas), 4, -8, 0, -6))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(svg.String(), "<svg") // The XML prologue has no place in HTML.
	return template.HTML("<svg" + element), nil
}

func tick(value float64) plot.Tick {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.6g", value), 64)
	return plot.Tick{Value: value, Label: strconv.FormatFloat(rounded, 'f', -1, 64)}
}

// roundTicks steps from zero by 1, 2 or 5 times a power of ten.
func roundTicks(_, top float64) (ticks []plot.Tick) {
	const mostSteps = 10
	step := math.Pow(10, math.Floor(math.Log10(top/mostSteps)))
	for _, factor := range []float64{2, 2.5, 2} {
		if top/step > mostSteps {
			step *= factor
		}
	}
	for i := 0.0; i*step <= top; i++ {
		ticks = append(ticks, tick(i*step))
	}
	return ticks
}

func logTicks(bottom, top float64) (ticks []plot.Tick) {
	multiples := []float64{1, 2, 5}
	if top/bottom > 1e4 {
		multiples = multiples[:1]
	}
	for power := math.Floor(math.Log10(bottom)); power <= math.Log10(top); power++ {
		for _, multiple := range multiples {
			if value := multiple * math.Pow(10, power); value >= bottom && value <= top {
				ticks = append(ticks, tick(value))
			}
		}
	}
	return ticks
}

// sample is a frame and when it began.
type sample struct{ at, length time.Duration }

// envelope thins frames to the shortest and the longest of each of buckets
// equal spans of time, in their order. Averaging would erase the spikes.
func envelope(times []time.Duration, total time.Duration, buckets int) (kept []sample) {
	span := total/time.Duration(buckets) + 1
	if len(times) <= 2*buckets {
		span = 1
	}
	var at time.Duration
	for i := 0; i < len(times); {
		shortest := sample{at, times[i]}
		longest := shortest
		for bucket := at / span; i < len(times) && at/span == bucket; i++ {
			if times[i] < shortest.length {
				shortest = sample{at, times[i]}
			} else if times[i] > longest.length {
				longest = sample{at, times[i]}
			}
			at += times[i]
		}
		switch {
		case shortest == longest:
			kept = append(kept, longest)
		case shortest.at <= longest.at:
			kept = append(kept, shortest, longest)
		default:
			kept = append(kept, longest, shortest)
		}
	}
	return kept
}

func frameTimePlot(s *summary, colour color.Color, axis timeAxis) (template.HTML, error) {
	var frames, worst plotter.XYs
	for _, frame := range envelope(s.stream.Times, s.stream.Total, plotBuckets) {
		frames = append(frames, axis.point(frame.at.Seconds(), ms(frame.length)))
	}
	frames = append(frames, plotter.XY{X: float64(s.Seconds), Y: frames[len(frames)-1].Y})
	for _, frame := range s.Worst {
		worst = append(worst, axis.point(float64(frame.At), frame.Time))
	}
	p := newPlot("time (s)")
	p.Add(
		&plotter.Line{XYs: frames, StepStyle: plotter.PostStep, LineStyle: draw.LineStyle{Color: colour, Width: 0.8}},
		&plotter.Scatter{XYs: worst, GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: 2.5, Shape: draw.RingGlyph{}}},
	)
	p.X.Min, p.X.Max = 0, max(float64(s.Seconds), 0.001)
	return axis.render(p, 200)
}

// percentilePlot gives each further nine the same width, as hitches live in the tail.
func percentilePlot(streams []*summary, axis timeAxis) (template.HTML, error) {
	p := newPlot("percentile")
	for i, s := range streams {
		var curve plotter.XYs
		for _, point := range s.curve {
			curve = append(curve, axis.point(point.nines, point.time))
		}
		p.Add(&plotter.Line{XYs: curve, LineStyle: draw.LineStyle{Color: seriesColour(i), Width: 1.6}})
	}
	p.X.Min, p.X.Max = 0, max(p.X.Max, 1)
	ticks := plot.ConstantTicks{{Value: 0, Label: "0%"}, {Value: math.Log10(2), Label: "50%"}}
	for nines := 1; float64(nines) <= p.X.Max+1e-9; nines++ {
		label := fmt.Sprintf("%.*f%%", max(0, nines-2), 100-100*math.Pow10(-nines))
		ticks = append(ticks, plot.Tick{Value: min(float64(nines), p.X.Max), Label: label})
	}
	p.X.Tick.Marker = ticks
	return axis.render(p, 250)
}
