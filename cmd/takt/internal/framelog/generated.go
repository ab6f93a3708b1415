package framelog

import (
	"math"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// takeFromDisplay reports whether it has replaced the frame times. Under frame generation presents
// come in bursts, take no time or are repeated, and only the display shows what a player saw.
func (d *draft) takeFromDisplay(warn func(string)) bool {
	if !d.generated {
		d.Rendered = nil
		if !d.findBursts() {
			return false
		}
	}
	var shown []int
	var total time.Duration
	for i, ms := range d.DisplayedMs {
		if length := time.Duration(math.Round(float64(ms)*1e4)) * 100; ms > 0 && !d.NotDisplayed[i] && length < timeline.MaxTotal-total { // logs count in 100 ns
			shown, total, d.Times[i] = append(shown, i), total+length, length
		} else if d.NotDisplayed[i] {
			d.Unseen++
		}
	}
	if len(shown) == 0 {
		d.Unseen = 0
		warn("frame generation is on, and the log has no display times, so the frame times are those of presents and may look uneven")
		return false
	}
	d.Pick(shown)
	d.Total = total
	warn("frame generation is on, so the frame times are taken from the display")
	return true
}

// findBursts finds generated frames that the log does not mark: many presents that take almost
// no time, while every one of them is shown and the display is even.
func (d *draft) findBursts() bool {
	const fewest = 20
	if len(d.DisplayedMs) < fewest {
		return false
	}
	mean := d.Total / time.Duration(len(d.Times))
	var short, even int
	for i, length := range d.Times {
		if length < mean/4 {
			short++
		}
		if !d.NotDisplayed[i] && math.Abs(float64(d.DisplayedMs[i])*1e6/float64(mean)-1) < 0.3 {
			even++
		}
	}
	if 100*short < 45*len(d.Times) || 100*even < 90*len(d.Times) {
		return false
	}
	d.Rendered = make([]float32, len(d.Times))
	for i, length := range d.Times {
		if length >= mean/4 {
			d.Rendered[i] = 1
		}
	}
	return true
}
