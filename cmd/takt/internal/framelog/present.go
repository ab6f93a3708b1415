package framelog

import (
	"bytes"
	"math"
	"regexp"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// optional reads a figure that the frame times do not depend on, or gives NaN.
func (t *table) optional(column int) float64 {
	cell := t.row.cell(column)
	if absent(cell) {
		return math.NaN()
	}
	value, err := t.numbers.parse(cell, true)
	if err != nil {
		t.note(column, "is not a number, and was ignored")
		return math.NaN()
	}
	return value
}

// fromMs gives Missing for NaN, and for a time of weeks, which is a counter that has wrapped round.
func fromMs(value float64) time.Duration {
	if math.Abs(value) <= 1e9 {
		return time.Duration(math.RoundToEven(value * 1e6))
	}
	return timeline.Missing
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func bit(set bool) int64 { return int64(oneIf(set)) }

func (t *table) optionalMs(column int) time.Duration {
	value := t.optional(column)
	length := fromMs(value)
	if length == timeline.Missing && !math.IsNaN(value) {
		t.note(column, "is impossibly large, as when a counter wraps round, and was ignored")
	}
	return length
}

// readDisplay reads what a row of the PresentMon family says of the screen.
func (t *table) readDisplay(d *draft) {
	display, displayed := &d.Display, t.optionalMs(t.displayed)
	if t.displayed >= 0 {
		display.Times.Add(displayed)
	}
	if t.animationError >= 0 {
		display.AnimationErrors.Add(t.optionalMs(t.animationError))
	}
	switch {
	case t.dropped >= 0:
		display.Dropped.Add(bit(t.wasDropped()))
	case t.displayed >= 0:
		// A stream's first displayed frame has no display change to measure from.
		unknown := displayed == timeline.Missing && t.displayed < t.row.len() && absent(t.row.cell(t.displayed)) && absent(t.row.cell(t.untilDisplayed))
		display.Dropped.Add(bit(unknown || displayed == 0 && display.After))
	}
	if t.frameType >= 0 || t.multiplier >= 0 {
		multiplier := t.readMultiplier()
		display.Multipliers.Add(multiplier)
		d.generated = d.generated || multiplier != 1
	}
}

func (t *table) wasDropped() bool {
	switch cell := t.row.cell(t.dropped); {
	case len(cell) == 1 && cell[0] == '0', bytes.EqualFold(cell, []byte("false")):
		return false
	case bytes.EqualFold(cell, []byte("true")):
		return true
	case bytes.EqualFold(cell, []byte("error")):
		t.note(t.dropped, "is Error, so the frame counts as not displayed")
		return true
	}
	return t.optional(t.dropped) == 1
}

// readMultiplier returns a value for [timeline.Display.Multipliers].
func (t *table) readMultiplier() int64 {
	if multiplier := t.optional(t.multiplier); multiplier > 1 {
		return int64(math.Round(min(multiplier, 1000)))
	}
	kind := t.row.cell(t.frameType)
	return bit(string(kind) == "Application" || !generatedKind.Match(kind))
}

// generatedKind matches PresentMon's "Intel XeSS-FG" and "AMD AFMF", and names like them.
var generatedKind = regexp.MustCompile(`(?i)FG|AFMF|XeSS|DLSS|FSR|gen|interpolat`)
