package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/takt/takt"
)

// drawCourt puts the ball between two ticks, so that it moves a column at a time and not four.
func drawCourt(previous, current court, alpha float64) string {
	x, y := between(previous.x, current.x, alpha), between(previous.y, current.y, alpha)
	wall := strings.Repeat("─", width+1)

	var out strings.Builder
	out.WriteString(wall + "┐\n")
	for row := range height {
		bat, floor := " ", strings.Repeat(" ", width)
		if current.batCovers(row) {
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

func between(from, to int, alpha float64) int {
	return from + int(math.Round(float64(to-from)*alpha))
}

func drawStatus(c court, frame takt.Frame, headroom float64) string {
	status := fmt.Sprintf("hits %d  misses %d  tick %d  headroom %.1f%%", c.hits, c.misses, frame.LastTick, 100*headroom)
	if frame.Paused {
		status += "  paused"
	}
	return status + "\n↑ ↓ move  space pause  q quit"
}
