package framelog

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// findGaps finds missing rows by comparing the frame times with the log's own clock. Tools read
// that clock at a frame's start or at its end, so both are tried and the better fit is used.
func (d *draft) findGaps(warn func(string)) {
	if len(d.clock) < 4 {
		return
	}
	best := drift{misfit: math.Inf(1)}
	for _, shift := range []int{1, 0} {
		if found := d.driftAt(shift); found.scale > 0 && found.misfit < best.misfit {
			best = found
		}
	}
	if best.scale == 0 {
		return
	}

	// Time is missing where the clock gains on the frames by more than it ever loses, and more than its own step.
	least := max(1.5*best.worstLoss(), d.clockStep(best.scale), float64(2*time.Millisecond))
	var gained, surely, missing float64
	for i := range len(d.clock) - 1 {
		gain, leeway := best.at(i)
		gained, surely = gained+gain, surely+gain-leeway
		if surely > least && missing+gained < float64(timeline.MaxTotal) {
			d.AddGap(timeline.Gap{Kind: timeline.Lost, Before: i + 1, Length: time.Duration(math.Round(gained))})
			missing += gained
		}
		if surely > least || surely <= 0 {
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

// drift compares each step of the log's clock with the frame time that is shift rows later.
type drift struct {
	*draft
	shift  int
	scale  float64 // nanoseconds in the clock's unit; zero if it does not seem to be a clock
	misfit float64
}

// at returns what the clock gains on the frames in a step, and how much of that may be their rounding.
func (d drift) at(i int) (gain, leeway float64) {
	step, length := (d.clock[i+1]-d.clock[i])*d.scale, float64(d.Times[i+d.shift])
	if _, joined := slices.BinarySearch(d.joins, i+1); joined || !(step >= 0) {
		return 0, 0
	}
	if step > float64(d.Times[i]+d.Times[i+1]) { // at a gap, either neighbour may belong to the step
		length = float64(max(d.Times[i], d.Times[i+1]))
	}
	return step - length, length / 30
}

func (d drift) worstLoss() (worst float64) {
	var lost float64
	for i := range len(d.clock) - 1 {
		gain, leeway := d.at(i)
		lost = max(lost-gain-leeway, 0)
		worst = max(worst, lost)
	}
	return worst
}

func (d *draft) driftAt(shift int) drift {
	found := drift{draft: d, shift: shift, scale: d.clockScale(shift)}
	for i := range len(d.clock) - 1 {
		gain, _ := found.at(i)
		found.misfit += math.Abs(gain)
	}
	return found
}

// clockScale finds the clock's unit from the steps that agree with their frames. If few agree, because
// the clock is coarse or most rows are missing, the unit is the first of ms and seconds that covers the frames.
func (d *draft) clockScale(shift int) float64 {
	ratios := make([]float64, len(d.clock)-1)
	var span, covered float64
	for i := range ratios {
		step := d.clock[i+1] - d.clock[i]
		ratios[i] = float64(d.Times[i+shift]) / step
		if step >= 0 {
			span, covered = span+step, covered+float64(d.Times[i+shift])
		}
	}
	if !d.clockTicks {
		for _, scale := range []float64{float64(time.Millisecond), float64(time.Second)} {
			if span*scale > covered*0.8 && span*scale < covered*500 {
				return scale
			}
		}
	}
	usual, agreeing := median(ratios), 0
	for _, ratio := range ratios {
		if math.Abs(ratio/usual-1) < 0.05 {
			agreeing++
		}
	}
	if 2*agreeing > len(ratios) {
		return usual
	}
	return 0
}

// clockStep returns the power of ten that the clock is rounded to, in nanoseconds, or 0 if that is under a millisecond.
func (d *draft) clockStep(scale float64) float64 {
	for step := float64(time.Second); step >= float64(time.Millisecond); step /= 10 {
		off := func(reading float64) bool { return math.Abs(math.Remainder(reading*scale, step)) > step/1000 }
		if !slices.ContainsFunc(d.clock, off) {
			return step
		}
	}
	return 0
}
