package framelog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// draft is a stream as its file has it, before the meaning of its numbers is settled.
type draft struct {
	timeline.Stream
	values        series // the frame times or a running clock, in the file's unit
	rates, counts series // the log's fps and its count of frames, if it has them
	clock         clock
	joins         []int // the frames that start another run
	run           int   // that its last frame was in
	generated     bool  // some frame is marked as generated
}

func (d *draft) startRun() { d.joins, d.clock.running = append(d.joins, d.values.len()), false }

// settle makes the stream. The file's first stream settles the unit of the rest.
func (d *draft) settle(l *layout, warn func(string)) (*timeline.Stream, error) {
	if l.Rates {
		l.Unit, l.kind = time.Millisecond, frameTimes
	}
	isClock, err := d.differenceAClock(l, warn)
	if err == nil {
		err = d.checkCounter(l, isClock, warn)
	}
	if err == nil && l.settled == 0 {
		l.settled, err = d.findUnit(l, warn)
	}
	if err != nil {
		return nil, err
	}
	for i := range d.values.len() {
		value := d.values.at(i) * float64(l.settled)
		if value > float64(timeline.MaxTotal) || d.Add(time.Duration(math.Round(value))) != nil {
			return nil, timeline.ErrTooLong
		}
	}
	d.values, d.rates = series{}, series{}
	if l.format == MangoHud || l.format == List {
		d.findSamples(l, warn)
	} else if !d.takeFromDisplay(warn) {
		d.findGaps(l, warn)
	}
	return new(d.Stream), nil // a copy, so that the draft's columns can be freed
}

// No game's usual frame is shorter than fastestMs. A median outside fastMs to slowMs may be in another unit,
// and one over summaryMs may be the length of a summary's row. Neither is doubted if a known tool wrote it.
const fastestMs, fastMs, summaryMs, slowMs = 0.05, 0.25, 450, 2000

// findUnit takes the unit from the user, the heading or the fps column, and only then from the size of the numbers.
func (d *draft) findUnit(l *layout, warn func(string)) (time.Duration, error) {
	shown, err := d.unitByRates(l, warn)
	if err != nil || l.Unit != 0 {
		return l.Unit, err
	}
	unit := cmp.Or(l.unit, shown, time.Millisecond)
	switch inMs := median(d.values.len(), d.values.at) * float64(unit) / 1e6; {
	case l.unit == 0 && shown == time.Second:
		warn("fps × frame time is about 1, so the times were read as seconds; --unit overrides that")
	case unit == shown, inMs == 0:
	case l.format == MangoHud:
		return 0, errors.New("the unit of frametime is ambiguous: no fps column shows whether it is µs or ms; give --unit")
	case l.unit == 0 && inMs < fastestMs:
		warn(fmt.Sprintf("the median frame time is %.3g, too short for ms, so the times were read as seconds; --unit overrides that", inMs))
		return time.Second, nil
	case inMs < fastestMs || l.kind != frameTimes && (l.unit == 0 && inMs < fastMs || l.unit != 0 && inMs > summaryMs || inMs > slowMs):
		warn(fmt.Sprintf("the median frame time was read as %.4g ms; if that is wrong, give --unit or --column", inMs))
	}
	return unit, nil
}

// differenceAClock turns a running clock into frame times. The time between two runs is no frame.
func (d *draft) differenceAClock(l *layout, warn func(string)) (isClock bool, err error) {
	const fewest = 8 // that rise by more than chance
	values := &d.values
	if l.kind == frameTimes || 2*values.rises < values.len() || values.rises == 0 {
		return false, nil
	}
	var steps series
	for i := range values.len() - 1 {
		_, joined := slices.BinarySearch(d.joins, i+1)
		switch {
		case joined:
		case values.step(i) >= 0:
			steps.add(values.step(i))
		case l.kind == likelyClock && values.len() >= fewest && values.mostlyRises():
			return false, errors.New("the column is ambiguous: it mostly rises, as a clock does, but also falls; split the file where it falls")
		default:
			return false, nil
		}
	}
	switch {
	case steps.len() == 0, l.kind == likelyTimes && (values.len() < fewest || !values.mostlyRises()):
		return false, nil
	case l.kind == likelyTimes && !looksLikeAClock(values, &steps, cmp.Or(l.Unit, l.unit)):
		warn("the numbers only ever rise, but were read as frame times; if they are a running clock, head them Time (ms)")
		return false, nil
	case !l.isFRAPS():
		warn("the numbers only ever rise, so they were read as a running clock, and the frame times are their differences")
	}
	d.values = steps
	return true, nil
}

// looksLikeAClock tells a running clock from frame times that have been sorted.
func looksLikeAClock(values, steps *series, unit time.Duration) bool {
	const shortestStep, longestFrameMs = 2 * time.Millisecond, 2000
	step, first := median(steps.len(), steps.at), values.at(0)
	if unit == 0 && step < fastestMs {
		unit = time.Second
	}
	return step*float64(cmp.Or(unit, time.Millisecond)) >= float64(shortestStep) && (first < values.last/3 || first > longestFrameMs)
}
