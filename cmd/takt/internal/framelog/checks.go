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

// A name alone does not show that a column holds frame times, nor that a row is a frame.
// So the frame times are checked against the log's count of frames, its fps and its clock.

var units = []time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second}

// disagree refuses a guess that another column contradicts. What the user chose is no guess, and gets a warning.
func (l *layout) disagree(problem string, warn func(string)) error {
	if l.Column != "" || l.Unit != 0 {
		warn(problem)
		return nil
	}
	advice := "give --column and --unit to say where the frame times are"
	if l.rate >= 0 {
		advice += fmt.Sprintf(", or --column %s --unit fps to read the rates", excerpt(l.names[l.rate].text))
	}
	return errors.New(problem + ": " + advice)
}

// checkCounter finds a log with a row for each second, or for each so many frames.
func (d *draft) checkCounter(l *layout, isClock bool, warn func(string)) error {
	var perRow float64
	switch counts := &d.counts; {
	case counts.len() == 0, l.format == PresentMon:
	case counts.mostlyRises():
		perRow = median(counts.len()-1, counts.step)
	case l.names[l.counter].key == "frames" || l.names[l.counter].key == "framecount":
		perRow = median(counts.len(), counts.at)
	}
	if perRow < 2 {
		return nil
	}
	d.Sampled = true
	if l.Rates || !isClock && l.names[l.frameTime].saysFrameTime() {
		return nil
	}
	return l.disagree(fmt.Sprintf("this is a summary, not a log of frames: by the column %s a row stands for %.0f frames, so %s may be the time of them all",
		excerpt(l.names[l.counter].text), perRow, excerpt(l.names[l.frameTime].text)), warn)
}

// unitByRates returns the unit in which fps × frame time is about a second, or zero if the log does not show one.
// An fps column is often smoothed, so a row has a wide margin, and most rows decide.
func (d *draft) unitByRates(l *layout, warn func(string)) (time.Duration, error) {
	products := sample(d.rates.len(), func(i int) float64 { return d.values.at(i) * d.rates.at(i) })
	frames := measure.Median(products) * cmp.Or(l.Unit, l.unit, time.Millisecond).Seconds()
	if len(products) == 0 || l.Rates || l.chosen && frames < 3 { // The user's column may be a part of the frame.
		return 0, nil
	}
	for _, unit := range units {
		agreeing := 0
		for _, product := range products {
			agreeing += oneIf(3*product*unit.Seconds() > 1 && product*unit.Seconds() < 3)
		}
		if 5*agreeing > 4*len(products) && (l.Unit != 0 || l.unit == 0 || l.unit == unit) {
			return unit, nil
		}
	}
	return 0, l.disagree(fmt.Sprintf("%s does not seem to hold frame times in one unit: by the column %s, its usual value is the time of %.3g frames",
		excerpt(l.names[l.frameTime].text), excerpt(l.names[l.rate].text), frames), warn)
}

// findSamples takes the rows for samples if their frame times do not fill the log's clock, and puts each at its own time.
func (d *draft) findSamples(l *layout, warn func(string)) {
	var step float64 // from one row to the next
	// A clock that is too coarse to tell the rows apart shows nothing.
	if c := &d.clock; c.steps.len() == d.Len() && 5*c.moves > 4*(d.Len()-1) && c.moves > 0 {
		// A clock that is read at the start of a frame runs a row ahead of one read at its end.
		var atEnd, atStart float64
		for i := 1; i < d.Len(); i++ {
			if !math.IsNaN(c.steps.at(i)) {
				atEnd, atStart = atEnd+float64(d.Time(i)), atStart+float64(d.Time(i-1))
			}
		}
		span := c.span * float64(l.clockUnit(min(atEnd, atStart)/c.span))
		step = min(span/float64(c.known), float64(timeline.MaxTotal)/float64(d.Len()))
		d.Sampled = d.Sampled && l.Column != "" || min(atEnd, atStart) > 1.1*span || max(atEnd, atStart) < 0.9*span
	}
	if !d.Sampled {
		return
	}
	warn("the rows are samples, not frames, so their percentiles and lows mean little" + map[Format]string{MangoHud: "; in MangoHud, set log_interval=0"}[l.format])
	d.Gaps = make([]timeline.Gap, 0, d.Len())
	var at time.Duration
	for i := 0; step > 0 && i < d.Len(); i++ {
		gap := max(time.Duration(i+1)*time.Duration(step)-at-d.Time(i), 0)
		d.Gaps = append(d.Gaps, timeline.Gap{Kind: timeline.Unsampled, Before: i + 1, Length: gap})
		at += d.Time(i) + gap
	}
}

// clockUnit returns the unit that the clock's name states, or else the least in which the clock has room for the frames.
func (l *layout) clockUnit(nanosecondsPerUnit float64) time.Duration {
	key := l.names[l.clock].key
	if l.format == MangoHud && key == "elapsed" {
		return time.Nanosecond
	}
	roomy := slices.IndexFunc(units, func(unit time.Duration) bool { return 1.1*float64(unit) > nanosecondsPerUnit || unit == time.Second })
	return cmp.Or(unitOf(clockName.FindStringSubmatch(key)[1]), units[roomy])
}
