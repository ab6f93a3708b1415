package drive

import (
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt/stats"
)

// hitchChoice picks the hitch for the overlay's one line. Small hitches are common, most of all just after a large
// one, so the latest is seldom the one that the player saw. A hitch therefore holds the line for a while against much smaller ones.
type hitchChoice struct {
	shown stats.LateFrame
	// largest is the worst lateness since the line was last free. If each hitch were compared only with the one shown, a
	// series of ever smaller hitches could replace a large one.
	largest time.Duration
}

const hitchHeldFor = 10 * time.Second

// offer reports whether a late frame is now the one to show. A frame may be offered again.
func (c *hitchChoice) offer(late stats.LateFrame) bool {
	if late.Start > c.shown.Start+hitchHeldFor {
		c.largest = 0
	}
	needed := c.largest / 2
	if c.shown.Function != "" && late.Function == "" { // a name tells the reader more
		needed = 2 * c.largest
	}
	if late.Start < c.shown.Start || late.By < needed {
		return false
	}
	c.shown, c.largest = late, max(c.largest, late.By)
	return true
}

// hitchLine keeps the end of a function's name, if the whole does not fit.
func hitchLine(late stats.LateFrame) string {
	line := fmt.Sprintf("+%d ms %v", late.By.Round(time.Millisecond).Milliseconds(), late.Cause)
	if late.Function == "" {
		return line
	}
	line += " in "
	name := []rune(late.Function[strings.LastIndexByte(late.Function, '/')+1:])
	return line + string(name[max(len(line)+len(name)-ReadoutColumns, 0):])
}
