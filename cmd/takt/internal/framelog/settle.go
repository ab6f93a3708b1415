package framelog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// draft is a stream as its file has it, before the meaning of its numbers is settled.
type draft struct {
	timeline.Stream
	values     []float64 // the frame times, in the file's unit
	clock      []float64 // the log's own, in any unit; NaN where unknown; nil if it has none
	clockTicks bool      // it counts a processor's ticks, and not seconds or ms
	joins      []int     // the frames that start another run
	run        int       // that its last frame was in
	generated  bool      // some frame is marked as generated
}

// meaning is what a file says of its frame-time column.
type meaning struct {
	unit time.Duration // zero if it is not stated
	kind columnKind
}

type columnKind uint8

const (
	frameTimes  columnKind = iota // as a tool's own name for them says
	likelyTimes                   // or a running clock, if they look like one
	likelyClock                   // or frame times, if they ever fall
	eitherKind                    // a clock only if most rows rise, and none falls
	frapsClock                    // the same, and needs no remark
)

func median(values []float64) float64 {
	const most = 10_000 // enough to tell, and quick
	var some []float64
	for i := 0; i < len(values); i += len(values)/most + 1 {
		if values[i] > 0 {
			some = append(some, values[i])
		}
	}
	return measure.Median(some)
}

// settle fills in the stream's frame times and gaps. If *unit is zero, settle chooses the unit for the whole file.
func (d *draft) settle(m meaning, unit *time.Duration, warn func(string)) error {
	if err := d.differenceAClock(m, cmp.Or(*unit, m.unit), warn); err != nil {
		return err
	}
	if *unit == 0 {
		*unit = unitOfTimes(median(d.values), m, warn)
	}
	d.Times = make([]time.Duration, 0, len(d.values))
	for _, value := range d.values {
		value *= float64(*unit)
		if value > float64(timeline.MaxTotal) || d.Add(time.Duration(math.Round(value))) != nil {
			return timeline.ErrTooLong
		}
	}
	if !d.takeFromDisplay(warn) && !d.Sampled {
		d.findGaps(warn)
	}
	return nil
}

// No game's usual frame is shorter than fastestMs. A median between the other two is read as ms with no warning.
const fastestMs, fastMs, slowMs = 0.05, 0.25, 2000

func unitOfTimes(usual float64, m meaning, warn func(string)) time.Duration {
	unit := cmp.Or(m.unit, time.Millisecond)
	switch inMs := usual * float64(unit) / 1e6; {
	case inMs == 0:
	case m.unit == 0 && inMs < fastestMs:
		warn(fmt.Sprintf("the median frame time is %.3g, too short for ms, so the times were read as seconds; --unit overrides that", usual))
		return time.Second
	case inMs < fastestMs || m.unit == 0 && m.kind != frameTimes && (inMs < fastMs || inMs > slowMs):
		warn(fmt.Sprintf("the median frame time was read as %.4g ms; if the unit is another, give --unit", inMs))
	}
	return unit
}

// differenceAClock turns a running clock into frame times.
func (d *draft) differenceAClock(m meaning, unit time.Duration, warn func(string)) error {
	rises := slices.IsSorted(d.values) && len(d.values) > 1 && d.values[0] < d.values[len(d.values)-1]
	switch {
	case m.kind >= likelyClock && !rises && mostlyRises(d.values):
		return errors.New("the Time column is ambiguous: it mostly rises, as a clock does, but also falls; split the file where it falls")
	case m.kind == frameTimes || !rises || m.kind == likelyTimes && len(d.values) < fewestRising:
		return nil
	}
	steps := make([]float64, len(d.values)-1)
	for i := range steps {
		steps[i] = d.values[i+1] - d.values[i]
	}
	if m.kind == eitherKind && 2*len(slices.Compact(slices.Clone(d.values))) <= len(d.values) {
		return nil
	}
	if m.kind == likelyTimes && !looksLikeAClock(d.values, steps, unit) {
		if !slices.Contains(steps, 0) {
			warn("the numbers only ever rise, but were read as frame times; if they are a running clock, head them Time (ms)")
		}
		return nil
	}
	if m.kind != frapsClock {
		warn("the numbers only ever rise, so they were read as a running clock, and the frame times are their differences")
	}
	d.values, d.clock = steps, nil
	return nil
}

const fewestRising = 8

func mostlyRises(values []float64) bool {
	var falls int
	for i := 1; i < len(values); i++ {
		if values[i] <= values[i-1] {
			falls++
		}
	}
	return len(values) >= fewestRising && 5*falls < len(values)
}

// looksLikeAClock tells a running clock from frame times that have been sorted.
func looksLikeAClock(values, steps []float64, unit time.Duration) bool {
	const shortestStepMs = 2
	inMs := float64(cmp.Or(unit, time.Millisecond)) / 1e6
	if unit == 0 && median(steps) < fastestMs {
		inMs = 1000
	}
	first, last := values[0], values[len(values)-1]
	return !slices.Contains(steps, 0) && median(steps)*inMs >= shortestStepMs && (first < last/3 || first > slowMs)
}
