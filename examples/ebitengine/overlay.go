package main

import (
	"fmt"
	"image/color"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/internal/scene"
	"github.com/takt/takt/stats"
)

// overlay shows what a monitor has measured.
type overlay struct {
	monitor *stats.Monitor
	lines   []string
	nextAt  time.Duration
}

func (o *overlay) draw(c scene.Canvas, frame takt.Frame, capRate takt.Rate, capped bool) {
	// A reading costs far more than a frame does, so take only four a second.
	if frame.UITime >= o.nextAt {
		o.lines, o.nextAt = o.read(frame), frame.UITime+time.Second/4
	}
	white := color.NRGBA{255, 255, 255, 255}
	for i, line := range o.lines {
		c.Text(scene.Inset, float64(scene.Inset+(6+i)*scene.LineHeight), line, white)
	}
	state := "off"
	if capped {
		state = "on"
	}
	c.Text(470, scene.Height-28, fmt.Sprintf("c cap %v: %s   click flash", capRate, state), white)
}

func (o *overlay) read(frame takt.Frame) []string {
	recent := o.monitor.Recent(5 * time.Second)
	lines := []string{
		fmt.Sprintf("rate     %v", frame.FrameRate),
		fmt.Sprintf("headroom %.0f%%", 100*recent.Headroom),
		fmt.Sprintf("late     %d in %.0f s", recent.Late, recent.Elapsed.Seconds()),
	}
	for _, cause := range stats.Causes() {
		if late := recent.LateBy(cause); late > 0 {
			lines = append(lines, fmt.Sprintf("  %-6v %d", cause, late))
		}
	}
	return lines
}
