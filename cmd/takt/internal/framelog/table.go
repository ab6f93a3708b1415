package framelog

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// table reads the rows below a header. A list is a table of one column.
type table struct {
	layout
	in      *lines
	row     row
	numbers numbers
	ending  ending
	mango   mangoHud
	log     Log

	streams map[string]*Stream
	key     []byte

	short                                   error // about a row too short to use, which only the last may be
	untimed, summaries, unreadable, doubted tally
}

// tally counts the rows that share a fault, so that one message covers them.
type tally struct{ count, firstLine int }

func (t *tally) add(line int) {
	if t.count++; t.count == 1 {
		t.firstLine = line
	}
}

func readTable(in *lines) (*Log, error) {
	layout, atData, err := findLayout(in)
	if err != nil {
		return nil, err
	}
	t := table{
		layout: layout, in: in, row: row{separator: layout.separator},
		log: Log{Format: layout.format}, streams: map[string]*Stream{},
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
	closed := t.row.split(t.in.text)
	if !t.in.ended {
		switch verdict := t.ending.judge(&t.row, t.frameTime); {
		case !closed, verdict == cut:
			t.warn(t.in.number, cutShort)
			return nil
		case verdict == perhapsCut:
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
	if t.row.len() <= t.frameTime {
		t.short = t.in.fail(fmt.Errorf("missing column: the row has %d cells, and the frame time is in column %d", t.row.len(), t.frameTime+1))
		t.warn(t.in.number, cutShort)
		return nil
	}
	if t.overflows() {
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
	for i := t.width; i < t.row.len(); i++ {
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
	value, err := t.numbers.parse(cell, t.format == MangoHud)
	switch {
	case err != nil:
		return fmt.Errorf("the frame time %s %w", excerpt(cell), err)
	case value < 0:
		return fmt.Errorf("the frame time %s is negative", excerpt(cell))
	case value*float64(t.unit) > float64(maxTotal):
		return errTooLong
	}
	if !t.numbers.proven && bytes.IndexByte(cell, ',') >= 0 {
		t.doubted.add(t.in.number)
	}
	stream, err := t.stream()
	if err != nil {
		return err
	}
	if t.format == MangoHud {
		t.mango.add(fps, value, t.optional(t.elapsed))
	}
	t.readDisplay(stream)
	return stream.add(time.Duration(math.Round(value * float64(t.unit))))
}

// optional reads a figure that the frame times do not depend on, or gives NaN.
func (t *table) optional(column int) float64 {
	cell := t.row.cell(column)
	if absent(cell) {
		return math.NaN()
	}
	value, err := t.numbers.parse(cell, true)
	if err != nil || math.Abs(value) > math.MaxFloat32 {
		t.unreadable.add(t.in.number)
		return math.NaN()
	}
	return value
}

func (t *table) readDisplay(s *Stream) {
	if t.format != PresentMon {
		return
	}
	if t.displayed >= 0 {
		s.DisplayedMs = append(s.DisplayedMs, float32(t.optional(t.displayed)))
	}
	if t.animationError >= 0 {
		s.AnimationErrorMs = append(s.AnimationErrorMs, float32(t.optional(t.animationError)))
	}
	switch {
	case t.dropped >= 0:
		s.NotDisplayed = append(s.NotDisplayed, t.optional(t.dropped) == 1)
	case t.displayed >= 0:
		// A stream's first displayed frame has no display change to measure from.
		notDisplayed := t.displayed < t.row.len() && absent(t.row.cell(t.displayed)) && absent(t.row.cell(t.untilDisplayed))
		s.NotDisplayed = append(s.NotDisplayed, notDisplayed)
	}
}

// stream returns the stream that the current row belongs to.
func (t *table) stream() (*Stream, error) {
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
	s := &Stream{Process: cellText(process), ProcessID: cellText(id), SwapChain: cellText(chain)}
	t.streams[string(t.key)] = s
	t.log.Streams = append(t.log.Streams, s)
	return s, nil
}

func (t *table) finish() error {
	if len(t.log.Streams) == 0 {
		if t.short != nil {
			return t.short
		}
		return t.in.fail(errors.New("no frames: the file ends without a row that has a frame time"))
	}
	t.warnOnce(t.untimed, "no frame time, so the row was skipped")
	t.warnOnce(t.summaries, "a total or average, not a frame, so the row was skipped")
	t.warnOnce(t.unreadable, "a cell other than the frame time is not a number, and was ignored")
	switch first := t.log.Streams[0]; t.format {
	case MangoHud:
		if err := t.mango.settle(first); err != nil {
			return fileError(t.in.name, err)
		}
		if first.Sampled {
			t.log.Warnings = append(t.log.Warnings, t.in.name+": the rows are samples, not frames (log_interval is above 0), so their percentiles and lows mean little")
		}
	case List:
		return t.checkCommas(first.Times)
	default:
	}
	return nil
}

// checkCommas refuses a list whose commas may well not be decimal marks.
func (t *table) checkCommas(times []time.Duration) error {
	if !t.numbers.proven && t.doubted.count > 0 && 2*t.doubted.count < len(times) {
		return lineError(t.in.name, t.doubted.firstLine, errors.New(
			"the frame time is ambiguous: among whole numbers, its comma may mark decimals or thousands; write it with a point or with neither"))
	}
	if t.numbers.mark != ',' || t.separator != wholeLine || len(times) < 4 {
		return nil
	}
	for i, frameTime := range times {
		if frameTime/t.unit != times[0]/t.unit+time.Duration(i) {
			return nil
		}
	}
	return t.in.fail(errors.New("the list is ambiguous: the part before each comma counts up like a frame number; add a header such as Frame,FrameTime"))
}
