package framelog

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// findGaps finds missing rows by comparing the frame times with the log's own clock.
func (d *draft) findGaps(l *layout, warn func(string)) {
	var name string
	if l.format == PresentMon && l.clock >= 0 {
		name = l.names[l.clock].key
	}
	clock := drift{draft: d, lag: oneIf(strings.HasPrefix(name, "cpustart"))}
	clock.scale = clock.findScale(strings.Contains(name, "qpc"))
	if clock.scale == 0 || d.clock.known < 3 {
		return
	}

	// Time is missing where the clock gains on the frames by more than it ever loses, and more than its own step.
	noise := sync.OnceValue(func() float64 { return max(1.5*clock.worstLoss(), clock.clockStep()) })
	var gained, surely, missing float64
	for i := 1; i < d.Len(); i++ {
		gain, leeway := clock.at(i)
		gained, surely = gained+gain, surely+gain-leeway
		isGap := surely > float64(2*time.Millisecond) && surely > noise()
		if isGap && missing+gained < float64(timeline.MaxTotal) {
			d.AddGap(timeline.Gap{Kind: timeline.Lost, Before: i, Length: time.Duration(math.Round(gained))})
			missing += gained
		}
		if isGap || surely <= 0 {
			gained, surely = 0, 0
		}
	}
	if len(d.Gaps) == 0 {
		return
	}
	if gained > 0 { // once rows are known to be missing, a small remainder is too
		d.Gaps[len(d.Gaps)-1].Length += time.Duration(math.Round(gained))
		missing += gained
	}
	warn(fmt.Sprintf("the log's own clock shows %.1f ms that are in no frame, first after frame %d: rows are missing, as with --exclude_dropped (%d in all)",
		missing/1e6, d.Gaps[0].Before, len(d.Gaps)))
}

// drift compares each step of the log's clock with the frame time that is lag rows earlier.
type drift struct {
	*draft
	lag   int     // 1 if the clock is read at the start of a frame, and 0 if at its end
	scale float64 // nanoseconds in the clock's unit; zero if it does not seem to be a clock
}

// at returns what the clock gains on the frames in the step to row i, and how much of that may be their rounding.
func (d drift) at(i int) (gain, leeway float64) {
	step, length := d.clock.steps.at(i)*d.scale, float64(d.Time(i-d.lag))
	if math.IsNaN(step) {
		return 0, 0
	}
	if other := float64(d.Time(i - 1 + d.lag)); step > length+other { // at a gap, either neighbour may belong to the step
		length = max(length, other)
	}
	return step - length, length / 30
}

func (d drift) worstLoss() (worst float64) {
	var lost float64
	for i := 1; i < d.Len(); i++ {
		gain, leeway := d.at(i)
		lost = max(lost-gain-leeway, 0)
		worst = max(worst, lost)
	}
	return worst
}

// findScale finds the clock's unit: the first of ms and seconds that covers the frames, or else,
// as for a processor's ticks, the one in which most steps agree with their frames.
func (d drift) findScale(inTicks bool) float64 {
	covered := float64(d.Total) * float64(d.clock.known) / float64(d.Len())
	for _, scale := range []float64{float64(time.Millisecond), float64(time.Second)} {
		if span := d.clock.span * scale; !inTicks && span > covered/2 && span < covered*500 {
			return scale
		}
	}
	ratios := sample(d.Len()-1, func(i int) float64 { return float64(d.Time(i+1-d.lag)) / d.clock.steps.at(i+1) })
	usual, agreeing := measure.Median(ratios), 0
	for _, ratio := range ratios {
		agreeing += oneIf(math.Abs(ratio/usual-1) < 0.05)
	}
	if 2*agreeing > len(ratios) {
		return usual
	}
	return 0
}

// clockStep returns the power of ten that the clock is rounded to, in nanoseconds, down to a tenth of a millisecond.
func (d drift) clockStep() float64 {
	step := float64(time.Second)
	for i := 1; i < d.Len() && step >= float64(time.Millisecond); {
		if math.Abs(math.Remainder(d.clock.steps.at(i)*d.scale, step)) > step/1000 {
			step /= 10
		} else {
			i++
		}
	}
	return step
}
