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
	isShort := func(i int) bool { return d.Time(i) < mean/4 }
	isEven := func(i int) bool { return (d.DisplayTime(i) - mean).Abs() < mean/10*3 }
	share := func(test func(i int) bool) float64 {
		count := 0
		for i := range d.Display.Times.Len() {
			count += oneIf(test(i))
		}
		return float64(count) / float64(d.Len())
	}
	if d.Len() >= fewest && share(isShort) >= 0.45 && share(isEven) >= 0.9 {
		for i := range d.Len() {
			multipliers.Add(bit(!isShort(i)))
		}
	}
	return multipliers
}
