package framelog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// table reads the rows below a header. A list is a table of one column.
type table struct {
	layout
	in                    *lines
	row                   row
	numbers, clockNumbers numbers
	ending                ending
	mango                 mangoHud
	log                   Log

	chosenUnit time.Duration
	streams    map[string]*draft
	drafts     []*draft // the same, in order
	key        []byte
	total      float64 // of the frame times, to stop early at one that is absurd
	counter    counter
	runs       int // how many have ended

	short                                error // about a row too short to use, which only the last may be
	untimed, summaries, headers, doubted tally
	odd                                  map[oddCell]*tally
}

// tally counts the rows that share a fault, so that one message covers them.
type tally struct{ count, firstLine int }

func (t *tally) add(line int) {
	t.count++
	if t.count == 1 {
		t.firstLine = line
	}
}

func readTable(in *lines, o Options) (*Log, error) {
	find := findLayout
	if o.Column != "" {
		find = func(in *lines) (layout, bool, error) { return findColumn(in, o.Column) }
	}
	layout, atData, err := find(in)
	if err != nil {
		return nil, err
	}
	if heading := layout.names[layout.frameTime].text; mayBeMicroseconds(heading, layout.unit) {
		return nil, fileError(in.name, fmt.Errorf(unreadableUnit, excerpt([]byte(heading))))
	}
	t := table{
		layout: layout, in: in, row: row{separator: layout.separator},
		log: Log{Format: layout.format}, streams: map[string]*draft{}, odd: map[oddCell]*tally{}, chosenUnit: o.Unit,
	}
	for more := atData || in.next(); more; more = in.next() {
		if t.short != nil {
			return nil, t.short
		}
		if err := t.readRow(); err != nil {
			return nil, in.fail(err)
		}
	}
	if in.err != nil {
		return nil, in.err
	}
	if err := t.finish(); err != nil {
		return nil, err
	}
	return &t.log, nil
}

func (t *table) warn(line int, message string) {
	t.log.Warnings = append(t.log.Warnings, lineError(t.in.name, line, errors.New(message)).Error())
}

func (t *table) warnOnce(rows tally, message string) {
	if rows.count > 0 {
		t.warn(rows.firstLine, fmt.Sprintf("%s (%d in all)", message, rows.count))
	}
}

func (t *table) readRow() error {
	const cutShort = "the last line is cut short, and was skipped"
	if isComment(t.in.text) || t.grows && bytes.HasPrefix(bytes.TrimLeft(t.in.text, `"`), []byte("[HasHeaderRowAtEnd]")) {
		return nil
	}
	closed := t.row.split(t.in.text)
	if repeated, err := t.readHeaderAgain(); repeated {
		return err
	}
	if !t.in.ended {
		switch found := t.ending.judge(&t.row, t.frameTime); {
		case !closed, found == cut:
			t.warn(t.in.number, cutShort)
			return nil
		case found == perhapsCut:
			t.warn(t.in.number, "the last line has no line end and fewer decimals than the rest; it was counted, but may be cut short")
		}
	}
	if !closed {
		return errors.New("a quoted cell does not end on its line")
	}
	if t.isSummary() {
		t.summaries.add(t.in.number)
		return nil
	}
	if t.row.len() <= max(t.frameTime, t.addedTime) {
		t.short = t.in.fail(fmt.Errorf("missing column: the row has %d cells, and the frame time is in column %d", t.row.len(), max(t.frameTime, t.addedTime)+1))
		t.warn(t.in.number, cutShort)
		return nil
	}
	if !t.grows && t.overflows() {
		return errors.New("the row has more cells than its header names, so the columns are ambiguous: " +
			"if its numbers have decimal commas, separate the cells with semicolons or quote them")
	}
	cell := t.row.cell(t.frameTime)
	if absent(cell) {
		t.untimed.add(t.in.number)
		return nil
	}
	t.ending.learn(t.row.len(), cell)
	return t.readFrame(cell)
}

// readHeaderAgain reports whether the row is a header, as where two runs were joined.
func (t *table) readHeaderAgain() (repeated bool, err error) {
	if cell := t.row.cell(t.frameTime); len(cell) == 0 || allDigits(cell[:1]) || absent(cell) || t.separator == wholeLine {
		return false, nil
	}
	names, separator := splitHeader(t.in.text)
	again := names.layout(separator)
	if t.chosen && slices.Equal(names, t.names) {
		again = t.layout
	}
	switch {
	case again.frameTime < 0:
		return false, nil
	case again.places != t.places || again.meaning != t.meaning:
		return true, errors.New("a second header, with other columns than the first: give the two runs as two files")
	case !t.grows:
		t.headers.add(t.in.number)
		t.runs++
	}
	return true, nil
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
	for i := len(t.names); i < t.row.len(); i++ {
		if len(t.row.cell(i)) > 0 {
			return true
		}
	}
	return false
}

func (t *table) readFrame(cell []byte) error {
	var fps float64
	if t.format == MangoHud {
		fps = t.optional(t.fps) // First, as it shows the decimal mark.
	}
	value, err := t.frameTimeIn(cell)
	if err != nil {
		return err
	}
	if t.addedTime >= 0 {
		added, err := t.frameTimeIn(t.row.cell(t.addedTime))
		if err != nil {
			return err
		}
		value += added
	}
	t.total += value
	if t.kind < likelyClock && t.total*float64(cmp.Or(t.chosenUnit, t.unit, t.likelyUnit())) > float64(timeline.MaxTotal) {
		return timeline.ErrTooLong
	}
	if !t.numbers.proven && bytes.IndexByte(cell, ',') >= 0 {
		t.doubted.add(t.in.number)
	}
	if t.separator == wholeLine {
		t.counter.add(cell)
	}
	d, err := t.stream()
	if err != nil {
		return err
	}
	if d.run != t.runs {
		d.run, d.joins = t.runs, append(d.joins, len(d.values))
	}
	switch d.values = append(d.values, value); t.format {
	case MangoHud:
		t.mango.add(fps, value, t.optional(t.elapsed))
	case PresentMon:
		t.readPresent(d)
	default:
	}
	return nil
}

func (t *table) likelyUnit() time.Duration {
	if t.format == MangoHud { // or ms
		return time.Microsecond
	}
	return time.Millisecond
}

func (t *table) frameTimeIn(cell []byte) (float64, error) {
	value, err := t.numbers.parse(cell, t.format == MangoHud)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the frame time %s %w", excerpt(cell), err)
	case value < 0:
		return 0, fmt.Errorf("the frame time %s is negative", excerpt(cell))
	}
	return value, nil
}

// stream returns the stream that the current row belongs to.
func (t *table) stream() (*draft, error) {
	process, id, chain := t.row.cell(t.process), t.row.cell(t.processID), t.row.cell(t.swapChain)
	t.key = append(append(t.key[:0], process...), 0)
	t.key = append(append(t.key, id...), 0)
	t.key = append(t.key, chain...)
	if s := t.streams[string(t.key)]; s != nil {
		return s, nil
	}
	if len(t.key) > maxNameBytes {
		return nil, fmt.Errorf("the process and swap chain's names are over the limit of %d bytes", maxNameBytes)
	}
	if len(t.streams) == maxStreams {
		return nil, fmt.Errorf("over the limit of %d processes and swap chains", maxStreams)
	}
	d := &draft{Stream: timeline.Stream{Process: string(process), ProcessID: string(id), SwapChain: string(chain)}}
	d.clockTicks = t.clock >= 0 && strings.Contains(t.names[t.clock].key, "qpc")
	d.DisplayedAfter = t.displayed >= 0 && t.names[t.displayed].key == "displayedtime"
	t.streams[string(t.key)], t.drafts = d, append(t.drafts, d)
	return d, nil
}

func (t *table) finish() error {
	if len(t.drafts) == 0 {
		if t.short != nil {
			return t.short
		}
		return t.in.fail(errors.New("no frames: the file ends without a row that has a frame time"))
	}
	t.warnOnce(t.untimed, "no frame time, so the row was skipped")
	t.warnOnce(t.summaries, "a total or average, not a frame, so the row was skipped")
	t.warnOnce(t.headers, "the header comes again, so the runs were read as one")
	t.warnOfOddCells()
	if t.format == List {
		if err := t.checkCommas(len(t.drafts[0].values)); err != nil {
			return err
		}
	}
	slices.SortStableFunc(t.drafts, func(a, b *draft) int { return len(b.values) - len(a.values) }) // the longest settles the unit
	for _, d := range t.drafts {
		if err := t.settle(d); err != nil {
			return fileError(t.in.name, err)
		}
		d.values, d.clock = nil, nil
		t.log.Streams = append(t.log.Streams, &d.Stream)
	}
	return nil
}

// nameOf tells a stream from the file's others, in a warning.
func (t *table) nameOf(d *draft) string {
	name := fmt.Sprintf("%.40q", d.Process)
	alike := func(other *draft) bool { return other != d && other.Process == d.Process }
	if d.Process != "" && !slices.ContainsFunc(t.drafts[:min(len(t.drafts), 100)], alike) {
		return name
	}
	name = strings.TrimPrefix(name+", ", `"", `)
	return fmt.Sprintf("%sprocess %.40q, swap chain %.40q", name, d.ProcessID, d.SwapChain)
}

func (t *table) settle(d *draft) (err error) {
	name := t.in.name
	if len(t.drafts) > 1 {
		name += ": " + t.nameOf(d)
	}
	warn := t.log.warner(name)
	if t.format != MangoHud {
		return d.settle(t.meaning, &t.chosenUnit, warn)
	}
	unit := t.chosenUnit
	if unit == 0 {
		unit, err = t.mango.unit()
		if err != nil {
			return err
		} else if unit == time.Second {
			warn("fps × frametime is about 1, so the times were read as seconds; --unit overrides that")
		}
	}
	_, known := t.mango.coverage(unit)
	d.Sampled = known && !t.mango.fills(unit)
	err = d.settle(t.meaning, &unit, warn)
	if err == nil && d.Sampled {
		t.mango.spread(&d.Stream)
		warn("the rows are samples, not frames (log_interval is above 0), so their percentiles and lows mean little")
	}
	return err
}

// checkCommas refuses a list whose commas may well not be part of its numbers.
func (t *table) checkCommas(rows int) error {
	switch {
	case !t.numbers.proven && t.doubted.count > 0 && 2*t.doubted.count < rows:
		return lineError(t.in.name, t.doubted.firstLine, errors.New(
			"the frame time is ambiguous: among whole numbers, its comma may mark decimals or thousands; write it with a point or with neither"))
	case t.counter.rows == rows && rows >= 4:
		return t.in.fail(errors.New("the list is ambiguous: the part before each comma counts up like a frame number; add a header such as Frame,FrameTime"))
	}
	return nil
}

// counter follows the rows of a list whose parts before a comma count up.
type counter struct{ rows, last int }

func (c *counter) add(cell []byte) {
	before, _, found := bytes.Cut(cell, []byte(","))
	if !found {
		return
	}
	if number, err := strconv.Atoi(string(before)); err == nil && (c.rows == 0 || number == c.last+1) {
		c.rows, c.last = c.rows+1, number
	}
}
