package framelog

import (
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// takeFromDisplay reports whether it has replaced the frame times. Under frame generation presents
// come in bursts, take no time or are repeated, and only the display shows what a player saw.
func (d *draft) takeFromDisplay(warn func(string)) bool {
	if !d.generated {
		d.Display.Multipliers = d.findBursts()
	}
	if d.Display.Multipliers.Len() == 0 {
		return false
	}
	if !d.HasDisplayTimes() {
		warn("frame generation is on, and the log has no display times, so the frame times are those of presents and may look uneven")
		return false
	}
	d.Stream = *d.AsDisplayed()
	warn("frame generation is on, so the frame times are taken from the display")
	return true
}

// findBursts finds generated frames that the log does not mark: many presents that take almost
// no time, while every one of them is shown and the display is even. If there are none, the column is empty.
func (d *draft) findBursts() (multipliers timeline.Column[int64]) {
	const fewest = 20
	mean := d.Total / time.Duration(d.Len())
	var short, even int
	for i := range d.Display.Times.Len() {
		short += oneIf(d.Time(i) < mean/4)
		even += oneIf((d.DisplayTime(i) - mean).Abs() < mean/10*3)
	}
	if frames := d.Len(); frames >= fewest && 100*short >= 45*frames && 100*even >= 90*frames {
		for i := range d.Len() {
			multipliers.Add(bit(d.Time(i) >= mean/4))
		}
	}
	return multipliers
}
