package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// chart is a plot for page.html to draw. Places are percentages, from the left and from the
// top, so a plot fits any width while its text keeps its size. A plotting library's SVG would scale both.
type chart struct {
	Label        string
	XTicks       []axisTick
	YTicks       []axisTick
	Lines        []chartLine
	Bands, Bars  []box
	Rings, Dots  []chartPoint
	Budget       *axisTick
	across, down axis
}

type axisTick struct {
	At    percent
	Label string
}

type chartLine struct{ Class, Path string }

type chartPoint struct{ X, Y percent }

type box struct {
	X, Y, Width, Height percent
	Class, Title        string
}

type percent float64

func (p percent) String() string { return string(appendPercent(nil, max(p, 0))) }

type axis struct {
	least, most float64
	logarithmic bool
}

func (a axis) place(value float64) percent {
	value = min(max(value, a.least), a.most)
	if a.logarithmic {
		return percent(100 * math.Log(value/a.least) / math.Log(a.most/a.least))
	}
	return percent(100 * (value - a.least) / (a.most - a.least))
}

// steps returns at most count round values: 1, 2 or 5 times a power of ten, apart or in all.
func (a axis) steps(count float64) (values []float64) {
	if a.logarithmic {
		multiples := []float64{1, 2, 5}
		if a.most/a.least > 300 {
			multiples = multiples[:1]
		}
		for power := math.Floor(math.Log10(a.least)); power <= math.Log10(a.most); power++ {
			for _, multiple := range multiples {
				if value := multiple * math.Pow(10, power); value >= a.least && value <= a.most {
					values = append(values, value)
				}
			}
		}
		return values
	}
	span := a.most - a.least
	step := math.Pow(10, math.Floor(math.Log10(span/count)))
	for _, factor := range []float64{2, 2.5, 2} {
		if span/step > count {
			step *= factor
		}
	}
	for i := 0.0; i <= count; i++ {
		if value := (math.Ceil(a.least/step) + i) * step; value <= a.most {
			values = append(values, value)
		}
	}
	return values
}

func withUnit(value float64, unit string) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.9g", value), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + unit
}

// newChart has frame times down its side, and a line at the budget unless that is zero.
func newChart(label string, across, down axis, budget Figure) *chart {
	c := &chart{Label: label, across: across, down: down}
	for _, value := range down.steps(5) {
		text := withUnit(value, " ms")
		if value >= 1000 {
			text = withUnit(value/1000, " s")
		}
		c.YTicks = append(c.YTicks, axisTick{c.y(Figure(value)), text})
	}
	if budget > 0 {
		c.Budget = &axisTick{c.y(budget), fmt.Sprintf("budget, %.2f ms", budget)}
	}
	return c
}

func (c *chart) y(frameTime Figure) percent { return 100 - c.down.place(float64(frameTime)) }

func (c *chart) point(x float64, frameTime Figure) chartPoint {
	return chartPoint{c.across.place(x), c.y(frameTime)}
}

// pen draws a path that can be broken.
type pen struct {
	strings.Builder
	down bool
	text []byte
}

func (p *pen) to(point chartPoint) {
	command := byte('M')
	if p.down {
		command = 'L'
	}
	p.text = appendPercent(append(appendPercent(append(p.text[:0], command), point.X), ' '), point.Y)
	p.Write(p.text)
	p.down = true
}

// step goes straight up or down to a point, and then across.
func (p *pen) step(from chartPoint, until percent) {
	p.text = appendPercent(append(appendPercent(append(p.text[:0], 'V'), from.Y), 'H'), until)
	p.Write(p.text)
}

// appendPercent writes a place, which is never negative, with two decimals.
func appendPercent(text []byte, p percent) []byte {
	hundredths := int64(math.Round(float64(p) * 100))
	return append(strconv.AppendInt(text, hundredths/100, 10), '.', byte('0'+hundredths/10%10), byte('0'+hundredths%10))
}
