package framelog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// layout says where a file keeps each figure. A column that it lacks is -1.
type layout struct {
	format    Format
	separator byte
	unit      time.Duration // of the frame time; MangoHud's is settled at the end
	width     int           // columns in the header

	frameTime                                          int
	process, processID, swapChain                      int
	dropped, displayed, untilDisplayed, animationError int
	systemInfo                                         int // OCAT's free text, on the first row only
	fps, elapsed                                       int
}

// columns holds the names in a header, reduced to lower-case letters and digits.
type columns []string

func (c columns) find(names ...string) int {
	for _, name := range names {
		if i := slices.Index(c, name); i >= 0 {
			return i
		}
	}
	return -1
}

func (c columns) layout(separator byte) layout {
	l := layout{
		format: List, separator: separator, unit: time.Millisecond, width: len(c),
		frameTime:      c.find("msbetweenpresents", "frametime", "frametimems"),
		process:        c.find("application"),
		processID:      c.find("processid"),
		swapChain:      c.find("swapchainaddress"),
		dropped:        c.find("dropped"),
		displayed:      c.find("msbetweendisplaychange", "displayedtime"),
		untilDisplayed: c.find("msuntildisplayed"),
		animationError: c.find("msanimationerror", "animationerror"),
		systemInfo:     c.find("motherboard"),
		fps:            c.find("fps"),
		elapsed:        c.find("elapsed"),
	}
	switch {
	case max(l.process, l.processID, l.swapChain, l.displayed, c.find("msbetweenpresents")) >= 0:
		l.format = PresentMon
	case max(l.fps, l.elapsed, c.find("cpuload", "gpuload")) >= 0 && c.find("frametimems") < 0:
		l.format = MangoHud
	}
	return l
}

func words(text []byte) []string {
	return strings.FieldsFunc(strings.ToLower(cellText(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// splitHeader splits a line at whichever separator gives the most cells.
func splitHeader(line []byte) (columns, byte) {
	best := row{separator: wholeLine, text: line, ends: []int{len(line)}}
	for _, separator := range []byte{'\t', ';', ','} {
		if r := (row{separator: separator}); r.split(line) && r.len() > best.len() {
			best = r
		}
	}
	names := make(columns, best.len())
	for i := range names {
		names[i] = strings.Join(words(best.cell(i)), "")
	}
	return names, best.separator
}

// preamble is what the search for the header remembers of the lines it passed.
type preamble struct {
	heading     []byte // the latest line
	headingLine int
	named       bool  // some line was just the name of the frame-time column
	lacking     error // about a line that looked like a header but has no frame time
}

// findLayout reads up to a table's header or a list's first number. In a list
// the current line is then data, and atData is true.
func findLayout(in *lines) (l layout, atData bool, err error) {
	var seen preamble
	for count := 0; count < maxPreambleLines && in.next(); count++ {
		if bytes.HasPrefix(bytes.TrimLeft(in.text, `" `), []byte("//")) {
			seen.headingLine, seen.heading = in.number, nil
			continue
		}
		if r := (row{separator: wholeLine}); r.split(in.text) && isNumber(r.cell(0)) {
			l, err := seen.listLayout(in, r.cell(0))
			return l, true, err
		}
		names, separator := splitHeader(in.text)
		l := names.layout(separator)
		switch {
		case l.frameTime >= 0 && slices.Contains(names[l.frameTime+1:], names[l.frameTime]):
			return l, false, in.fail(errors.New("two columns have the frame time's name: remove one"))
		case l.frameTime >= 0 && (l.format != List || filled(names) > 1 && !namesUnit(names)):
			return l, false, nil
		case l.frameTime >= 0:
			seen.named = true
		case l.format != List && filled(names) > 1:
			seen.lacking = in.fail(errors.New("missing column: the header has no MsBetweenPresents or FrameTime"))
		}
		seen.headingLine, seen.heading = in.number, bytes.Clone(in.text)
	}
	return l, false, seen.explain(in)
}

func filled(names columns) (count int) {
	for _, name := range names {
		if name != "" {
			count++
		}
	}
	return count
}

// namesUnit is true of a heading such as "Frame time, ms".
func namesUnit(names columns) bool {
	return len(names) == 2 && unitOf(names[1]) != 0
}

func unitOf(word string) time.Duration {
	switch word {
	case "ns", "nanoseconds":
		return time.Nanosecond
	case "us", "µs", "μs", "usec", "microseconds":
		return time.Microsecond
	case "ms", "msec", "milliseconds":
		return time.Millisecond
	case "s", "sec", "seconds":
		return time.Second
	}
	return 0
}

// listLayout decides whether first, a line with one number, starts a list.
func (p *preamble) listLayout(in *lines, first []byte) (layout, error) {
	l := columns{"frametime"}.layout(wholeLine)
	if p.lacking != nil {
		return l, p.lacking
	}
	fail := func(format string) (layout, error) {
		return l, lineError(in.name, p.headingLine, fmt.Errorf(format, excerpt(p.heading)))
	}
	names, separator := splitHeader(p.heading)
	if separator == ',' && filled(names) > 1 && !namesUnit(names) && bytes.IndexByte(first, ',') >= 0 {
		return fail("unknown format: no frame-time column (MsBetweenPresents or FrameTime) in %s")
	}
	heading := words(p.heading)
	if len(heading) == 0 {
		return l, nil
	}
	last := heading[len(heading)-1]
	counted := len(heading) > 1 && allDigits([]byte(heading[len(heading)-2])) // "Run of 30 s" is a title.
	switch {
	case mistypedNumber(p.heading), p.named && names.layout(separator).frameTime < 0 && unitOf(last) == 0:
		return fail("the frame time %s is not a number")
	case last == "fps" && !counted:
		return fail("the heading %s says these are frame rates: a list must hold frame times")
	case unitOf(last) != 0 && !counted:
		l.unit = unitOf(last)
	}
	return l, nil
}

// mistypedNumber tells a bad first value, such as 16.7x or NaN, from a heading.
func mistypedNumber(line []byte) bool {
	line = bytes.ToLower(bytes.Trim(line, "\"+-,; \t"))
	if slices.Contains([]string{"nan", "inf", "infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#n/a"}, string(line)) {
		return true
	}
	return len(line) > 0 && allDigits(line[:1]) && len(bytes.Fields(line)) == 1 && bytes.Count(line, []byte("-")) < 2
}

// explain says why a file has neither a header nor a list.
func (p *preamble) explain(in *lines) error {
	switch {
	case in.err != nil:
		return in.err
	case p.lacking != nil:
		return p.lacking
	case p.headingLine == 0:
		return fileError(in.name, errors.New("the file is empty"))
	}
	return fileError(in.name, fmt.Errorf("unknown format: lines 1 to %d hold no header with MsBetweenPresents or FrameTime, "+
		"and no list of frame times; expected a PresentMon, OCAT, CapFrameX, FrameView or MangoHud CSV, a list or a takt recording", in.number))
}
