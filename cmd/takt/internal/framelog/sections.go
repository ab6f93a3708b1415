package framelog

import (
	"bytes"
	"errors"
	"slices"
)

// sections follows a file that holds several runs, each under its own header, or text between its rows.
type sections struct {
	runs   int  // how many have ended
	closed bool // a divider has come since the last row
}

// readOtherLine reports whether the current line is no row, and so has been dealt with.
func (t *table) readOtherLine() (other bool, err error) {
	cell, first := t.row.cell(t.frameTime), t.in.text[0]
	if !t.closed && !t.grows && isPlain(first) && first > '/' && len(cell) > 0 && allDigits(cell[:1]) {
		return false, nil // as on nearly every line
	}
	comment := isComment(t.in.text)
	switch {
	case comment && !t.commented:
		return true, nil
	case isDivider(t.in.text):
		t.closed = true
		return true, nil
	case t.grows && bytes.EqualFold(t.row.cell(0), []byte("[HasHeaderRowAtEnd]")):
		return true, nil
	case t.closed && !t.isDump && isNumber(cell):
		t.closed = false
		return comment, nil
	case !t.closed && (len(cell) == 0 || allDigits(cell[:1]) || absent(cell) || t.separator == wholeLine):
		return comment, nil
	}
	names, separator := splitHeader(t.in.text)
	again := names.layout(separator, t.Options)
	switch same := slices.EqualFunc(names, t.names, func(a, b column) bool { return a.key == b.key }); {
	case !same && (!again.isHeader() || again.hasNumber() || isNumber([]byte(t.Column))):
		if t.closed && !comment && !t.isDump {
			t.note(-1, "text below a divider, so the line was skipped")
		}
		return t.closed || comment, nil
	case again.places != t.places || again.meaning != t.meaning:
		return true, errors.New("a second header, with other columns than the first: give two runs as two files, and remove a row of units")
	case !t.grows:
		t.note(-1, "the header comes again, so the runs were read as one")
		t.runs++
	}
	t.closed = false
	return true, nil
}

// enter reports whether a row is a new frame of d, and notes where each run starts. Android's
// gfxinfo prints its latest frames each time, so one dump starts with the end of the dump before.
func (t *table) enter(d *draft, value float64) bool {
	if d.run == t.runs {
		return true
	}
	if t.isDump && d.hasReading(value) {
		t.note(-1, "a frame that an earlier section has too, so the row was skipped")
		if value == d.values.last {
			d.run = t.runs // The sections meet, so no time is lost between them.
		}
		return false
	}
	d.run = t.runs
	d.startRun()
	return true
}

// hasReading searches the latest frames, of which a dump has 120.
func (d *draft) hasReading(value float64) bool {
	for i := max(d.values.len()-1000, 0); i < d.values.len(); i++ {
		if d.values.at(i) == value {
			return true
		}
	}
	return false
}
