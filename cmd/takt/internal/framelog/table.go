package framelog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

var errNoFrames = errors.New("no frames: the file ends without a row that has a frame time")

// table reads the rows below a header. A list is a table of one column.
type table struct {
	*layout
	sections
	in                    *lines
	row                   row
	numbers, otherNumbers numbers // of the figures, and of the columns that only check them
	commas                commas
	ending                ending
	log                   Log

	streams map[string]*draft
	drafts  []*draft // the same, in order
	latest  *draft   // of the row before
	key     []byte

	short error // about a row too short to use, which only the last may be
	notes []note
}

// note counts the rows that share a fault, so that one warning covers them.
type note struct {
	column           int // -1 if the fault is the row's
	text             string
	count, firstLine int
}

func readTable(in *lines, o Options) (*Log, error) {
	l, err := findLayout(in, o)
	if err != nil {
		return nil, err
	}
	t := table{layout: l, in: in, row: row{separator: l.separator}, log: Log{Format: l.format}, streams: map[string]*draft{}}
	for more := true; more; more = in.next() {
		closed := t.row.split(in.text)
		other, err := t.readOtherLine()
		switch {
		case !other && t.short != nil:
			return nil, t.short
		case !other:
			err = t.readRow(closed)
		}
		if err != nil {
			return nil, in.fail(err)
		}
	}
	switch {
	case in.err != nil:
		return nil, in.err
	case len(t.drafts) == 0:
		return nil, cmp.Or(t.short, in.fail(errNoFrames))
	}
	if err := t.commas.check(&t); err != nil {
		return nil, err
	}
	return t.finish()
}

func (t *table) note(column int, text string) {
	i := slices.IndexFunc(t.notes, func(n note) bool { return n.column == column && n.text == text })
	if i < 0 {
		i, t.notes = len(t.notes), append(t.notes, note{column: column, text: text, firstLine: t.in.number})
	}
	t.notes[i].count++
}

// readRow reads a row, which is closed unless it ends inside quotes.
func (t *table) readRow(closed bool) error {
	const cutShort = "the last line is cut short, and was skipped"
	if !t.in.ended {
		switch found := t.ending.judge(&t.row, t.frameTime); {
		case !closed, found == cut:
			t.note(-1, cutShort)
			return nil
		case found == perhapsCut:
			t.note(-1, "the last line has no line end and fewer decimals than the rest; it was counted, but may be cut short")
		}
	}
	switch cell, needed := t.row.cell(t.frameTime), max(t.frameTime, t.addedTime)+1; {
	case !closed:
		return errors.New("a quoted cell does not end on its line")
	case t.isSummary():
		t.note(-1, "a total or average, not a frame, so the row was skipped")
	case t.row.len() < needed:
		t.short = t.in.fail(fmt.Errorf("missing column: the row has %d cells, and the frame time is in column %d", t.row.len(), needed))
		t.note(-1, cutShort)
	case t.overflows():
		return errors.New("the row has more cells than its header names, so the columns are ambiguous: " +
			"if its numbers have decimal commas, separate the cells with semicolons or quote them")
	case absent(cell):
		t.note(-1, "no frame time, so the row was skipped")
	default:
		t.ending.learn(&t.row, t.frameTime)
		return t.readFrame(cell)
	}
	return nil
}

// isSummary reports whether the row is a total that someone added in a spreadsheet.
func (t *table) isSummary() bool {
	label := t.row.cell(0)
	if len(label) < 3 || len(label) > 7 || allDigits(label[:1]) || len(t.row.cell(t.swapChain)) > 0 {
		return false
	}
	return slices.ContainsFunc([]string{"total", "sum", "average", "mean"}, func(word string) bool { return strings.EqualFold(word, string(label)) })
}

// overflows reports whether a row's numbers run on past their columns.
func (t *table) overflows() bool {
	if t.systemInfo >= 0 { // Free text may hold separators, but starts with a name.
		cell := t.row.cell(t.systemInfo)
		return len(cell) > 0 && allDigits(cell)
	}
	for i := len(t.names); i < t.row.len() && !t.grows; i++ {
		if len(t.row.cell(i)) > 0 {
			return true
		}
	}
	return false
}

func (t *table) readFrame(cell []byte) error {
	rate := t.optional(t.rate) // First, as it shows the decimal mark.
	value, err := t.frameTimeIn(cell)
	if err == nil && t.addedTime >= 0 {
		var added float64
		added, err = t.frameTimeIn(t.row.cell(t.addedTime))
		value += added
	}
	if err != nil {
		return err
	}
	d, err := t.stream()
	if err != nil || !t.enter(d, value) {
		return err
	}
	t.latest = d
	d.values.add(value)
	if t.rate >= 0 {
		d.rates.add(rate)
	}
	if t.counter >= 0 {
		d.counts.add(t.reading(t.counter))
	}
	if t.clock >= 0 {
		d.clock.add(t.reading(t.clock))
	}
	if t.format == PresentMon {
		t.readDisplay(d)
	} else {
		t.commas.add(t.in.number, cell)
	}
	return nil
}

func (t *table) frameTimeIn(cell []byte) (float64, error) {
	value, err := t.numbers.parse(cell, t.format == MangoHud)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the frame time %s %w", excerpt(cell), err)
	case value < 0:
		return 0, fmt.Errorf("the frame time %s is negative", excerpt(cell))
	case t.Rates && value == 0:
		return 0, errors.New("a rate of 0 has no frame time")
	case t.Rates:
		return 1000 / value, nil
	}
	return value, nil
}

// reading reads a clock or a counter, or gives NaN. Such a column is only
// a check, so it neither settles the decimal mark nor earns a warning.
func (t *table) reading(column int) float64 {
	cell := t.row.cell(column)
	if value, err := t.otherNumbers.parse(cell, true); err == nil {
		return value
	}
	if colon := bytes.IndexByte(cell, ':'); colon > 0 {
		if when, err := time.Parse(time.TimeOnly, strings.Trim(string(cell[max(colon-2, 0):]), " Z")); err == nil {
			return when.Sub(when.Truncate(24 * time.Hour)).Seconds()
		}
	}
	return math.NaN()
}

// stream returns the stream that the current row belongs to.
func (t *table) stream() (*draft, error) {
	process, id, chain := t.row.cell(t.process), t.row.cell(t.processID), t.row.cell(t.swapChain)
	if d := t.latest; d != nil && d.Process == string(process) && d.ProcessID == string(id) && d.SwapChain == string(chain) {
		return d, nil
	}
	t.key = append(append(t.key[:0], process...), 0)
	t.key = append(append(t.key, id...), 0)
	t.key = append(t.key, chain...)
	switch d := t.streams[string(t.key)]; {
	case d != nil:
		return d, nil
	case len(t.key) > maxNameBytes:
		return nil, fmt.Errorf("the process and swap chain's names are over the limit of %d bytes", maxNameBytes)
	case len(t.streams) == maxStreams:
		return nil, fmt.Errorf("over the limit of %d processes and swap chains", maxStreams)
	}
	d := &draft{Stream: timeline.Stream{Process: string(process), ProcessID: string(id), SwapChain: string(chain)}, run: t.runs}
	d.Display.After = t.displayed >= 0 && t.names[t.displayed].key == "displayedtime"
	t.streams[string(t.key)], t.drafts = d, append(t.drafts, d)
	return d, nil
}

func (t *table) finish() (*Log, error) {
	for _, n := range t.notes {
		if n.column >= 0 {
			n.text = "a cell other than the frame time, in the column " + excerpt(t.names[n.column].text) + ", " + n.text
		}
		t.log.warner(t.in.name)(fmt.Sprintf("line %d: %s (%d in all)", n.firstLine, n.text, n.count))
	}
	slices.SortStableFunc(t.drafts, func(a, b *draft) int { return b.values.len() - a.values.len() }) // the longest settles the unit
	for _, d := range t.drafts {
		name := t.in.name
		if len(t.drafts) > 1 {
			name += ": " + strings.TrimPrefix(fmt.Sprintf("%.40q, process %.40q, swap chain %.40q", d.Process, d.ProcessID, d.SwapChain), `"", `)
		}
		stream, err := d.settle(t.layout, t.log.warner(name))
		if err != nil {
			return nil, fileError(t.in.name, err)
		}
		t.log.Streams = append(t.log.Streams, stream)
	}
	slices.SortStableFunc(t.log.Streams, func(a, b *timeline.Stream) int { return b.Len() - a.Len() })
	return &t.log, nil
}
