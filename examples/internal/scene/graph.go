package scene

import (
	"slices"
	"time"
)

// GraphWidth and GraphHeight are the size of a graph, in pixels.
const (
	GraphWidth  = 240
	GraphHeight = 44
)

const barWidth = 2

// Graph keeps a length of time for each of the latest frames. The zero value is empty.
type Graph struct {
	times [GraphWidth / barWidth]time.Duration // latest first
	count int
}

// Add adds a frame's time, and forgets the oldest if the graph is full.
func (g *Graph) Add(d time.Duration) {
	copy(g.times[1:], g.times[:])
	g.times[0], g.count = d, min(g.count+1, len(g.times))
}

// Mean returns the mean in milliseconds.
func (g *Graph) Mean() float64 {
	var total time.Duration
	for _, d := range g.times {
		total += d
	}
	return millis(total) / float64(max(g.count, 1))
}

// Worst returns the longest time in milliseconds.
func (g *Graph) Worst() float64 { return millis(slices.Max(g.times[:])) }

// Draw draws a bar for each frame, a pixel to a millisecond, with the graph's top left at x, y.
func (g *Graph) Draw(c Canvas, x, y float64) {
	long := 1.5 * g.Mean()
	for age, d := range g.times[:g.count] {
		height, fill := min(millis(d), GraphHeight), faded(green, 0.6)
		if millis(d) > long {
			fill = coral
		}
		c.Rect(x+GraphWidth-float64((age+1)*barWidth), y+GraphHeight-height, barWidth, height, fill)
	}
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
