package framelog

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
)

// oddCell is a fault in a column other than the frame time.
type oddCell struct {
	column int
	what   string
}

func (t *table) noteOdd(column int, what string) {
	if t.odd[oddCell{column, what}] == nil {
		t.odd[oddCell{column, what}] = new(tally)
	}
	t.odd[oddCell{column, what}].add(t.in.number)
}

func (t *table) warnOfOddCells() {
	byColumn := func(a, b oddCell) int { return cmp.Or(a.column-b.column, cmp.Compare(a.what, b.what)) }
	for _, odd := range slices.SortedFunc(maps.Keys(t.odd), byColumn) {
		t.warnOnce(*t.odd[odd], fmt.Sprintf("a cell other than the frame time, in the column %s, %s", excerpt([]byte(t.names[odd.column].text)), odd.what))
	}
}

// optional reads a figure that the frame times do not depend on, or gives NaN.
func (t *table) optional(column int) float64 {
	cell := t.row.cell(column)
	if absent(cell) {
		return math.NaN()
	}
	value, err := t.numbers.parse(cell, true)
	if err != nil {
		t.noteOdd(column, "is not a number, and was ignored")
		return math.NaN()
	}
	return value
}

// plausibleMs gives NaN for a time of weeks, which is a counter that has wrapped round.
func plausibleMs(value float64) float64 {
	if math.Abs(value) > 1e9 {
		return math.NaN()
	}
	return value
}

func (t *table) optionalMs(column int) float32 {
	value := t.optional(column)
	if !math.IsNaN(value) && math.IsNaN(plausibleMs(value)) {
		t.noteOdd(column, "is impossibly large, as when a counter wraps round, and was ignored")
	}
	return float32(plausibleMs(value))
}

// readPresent reads the rest of a row of the PresentMon family.
func (t *table) readPresent(d *draft) {
	var displayed float32
	if t.displayed >= 0 {
		displayed = t.optionalMs(t.displayed)
		d.DisplayedMs = append(d.DisplayedMs, displayed)
	}
	if t.animationError >= 0 {
		d.AnimationErrorMs = append(d.AnimationErrorMs, t.optionalMs(t.animationError))
	}
	switch {
	case t.dropped >= 0:
		d.NotDisplayed = append(d.NotDisplayed, t.wasDropped())
	case t.displayed >= 0:
		// A stream's first displayed frame has no display change to measure from.
		unknown := t.displayed < t.row.len() && absent(t.row.cell(t.displayed)) && absent(t.row.cell(t.untilDisplayed))
		d.NotDisplayed = append(d.NotDisplayed, unknown || displayed == 0 && d.DisplayedAfter)
	}
	if t.clock >= 0 {
		// A clock is only a check, so it neither settles the decimal mark nor earns a warning.
		reading, err := t.clockNumbers.parse(t.row.cell(t.clock), true)
		if err != nil {
			reading = math.NaN()
		}
		d.clock = append(d.clock, reading)
	}
	if t.frameType >= 0 || t.multiplier >= 0 {
		rendered := t.renderedPart()
		d.Rendered, d.generated = append(d.Rendered, rendered), d.generated || rendered < 1
	}
}

func (t *table) wasDropped() bool {
	switch cell := t.row.cell(t.dropped); {
	case len(cell) == 1 && cell[0] == '0', bytes.EqualFold(cell, []byte("false")):
		return false
	case bytes.EqualFold(cell, []byte("true")):
		return true
	case bytes.EqualFold(cell, []byte("error")):
		t.noteOdd(t.dropped, "is Error, so the frame counts as not displayed")
		return true
	}
	return t.optional(t.dropped) == 1
}

// renderedPart is 1 for a frame that the game made, and 0 for one that was generated.
func (t *table) renderedPart() float32 {
	if multiplier := t.optional(t.multiplier); multiplier > 1 {
		return float32(1 / multiplier)
	}
	if kind := t.row.cell(t.frameType); string(kind) != "Application" && generatedKind.Match(kind) {
		return 0
	}
	return 1
}

// generatedKind matches PresentMon's "Intel XeSS-FG" and "AMD AFMF", and names like them.
var generatedKind = regexp.MustCompile(`(?i)FG|AFMF|XeSS|DLSS|FSR|gen|interpolat`)
