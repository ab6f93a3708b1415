package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/takt/takt"
)

// draw takes the ball's place between two ticks, so that it moves a column at a time and not four.
func (c *court) draw(ballX, ballY float64) string {
	x, y := int(math.Round(ballX)), int(math.Round(ballY))
	wall := strings.Repeat("─", width+1)

	var out strings.Builder
	out.WriteString(wall + "┐\n")
	for row := range height {
		bat, floor := " ", strings.Repeat(" ", width)
		if c.batCovers(row) {
			bat = "█"
		}
		if row == y {
			floor = floor[:x] + "●" + floor[x+1:]
		}
		out.WriteString(bat + floor + "│\n")
	}
	out.WriteString(wall + "┘\n")
	return out.String()
}

func drawStatus(c court, frame takt.Frame, headroom float64) string {
	status := fmt.Sprintf("hits %d  misses %d  tick %d  headroom %.1f%%", c.hits, c.misses, frame.LastTick, 100*headroom)
	if frame.Paused {
		status += "  paused"
	}
	return status + "\n↑ ↓ move  space pause  q quit"
}
