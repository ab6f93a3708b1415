package framelog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

func words(text []byte) []string {
	return strings.FieldsFunc(strings.ToLower(string(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// splitHeader splits a line at whichever separator gives the most cells.
func splitHeader(line []byte) (columns, byte) {
	line = bytes.TrimPrefix(line, []byte("\ufeff")) // where one file was joined to another
	best := row{separator: wholeLine, text: line, ends: []int{len(line)}}
	for _, separator := range []byte{'\t', ';', ','} {
		if r := (row{separator: separator}); r.split(line) && r.len() > best.len() {
			best = r
		}
	}
	names := make(columns, best.len())
	for i := range names {
		names[i] = column{string(best.cell(i)), strings.Join(words(best.cell(i)), "")}
	}
	return names, best.separator
}

const orName = "; if a column holds the frame time or a clock, give --column its name or number"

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
		if isComment(in.text) {
			seen.headingLine, seen.heading = in.number, nil
			continue
		}
		if err := refusal(in.text); err != nil {
			return l, false, in.fail(err)
		}
		if r := (row{separator: wholeLine}); r.split(in.text) && isNumber(r.cell(0)) {
			l, err := seen.listLayout(in, r.cell(0))
			return l, true, err
		}
		names, separator := splitHeader(in.text)
		l := names.layout(separator)
		switch {
		case l.frameTime >= 0 && names[l.frameTime+1:].find(names[l.frameTime].key) >= 0:
			return l, false, in.fail(errors.New("two columns have the frame time's name: remove one"))
		case l.frameTime >= 0 && (l.format != List || filled(names) > 1 && !namesUnit(names)):
			return l, false, nil
		case l.frameTime >= 0:
			seen.named = seen.named || l.kind != likelyClock && !namesUnit(names) || names.find("frametime") >= 0
		case l.format != List && filled(names) > 1:
			seen.lacking = in.fail(errors.New("missing column: the header has no MsBetweenPresents or FrameTime" + orName))
		}
		seen.headingLine, seen.heading = in.number, bytes.Clone(in.text)
	}
	return l, false, seen.explain(in)
}

func isComment(line []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(line, "\" \ufeff"), []byte("//"))
}

// refusal names the files that look like logs of frames, and are not.
func refusal(line []byte) error {
	switch text := strings.Join(words(line[:min(len(line), 256)]), " "); {
	case strings.Contains(text, "hardware monitoring log"):
		return errors.New("an MSI Afterburner log, whose rows are samples and not frames: capture the game with PresentMon or CapFrameX")
	case strings.Contains(text, "min fps") && strings.Contains(text, "average fps"):
		return errors.New("a MangoHud summary, which has no frames: give the log beside it, whose name lacks _summary")
	case strings.HasPrefix(text, "takt recording version"):
		return errors.New("a takt recording must start on the first line: remove what is above it")
	}
	return nil
}

func filled(names columns) (count int) {
	for _, name := range names {
		if name.key != "" {
			count++
		}
	}
	return count
}

// namesUnit is true of a heading such as "Frame time, ms", and not of a table headed "frame,ms".
func namesUnit(names columns) bool {
	return len(names) == 2 && unitOf(names[1].key) != 0 && !countsFrames(names[0].key)
}

func unitOf(word string) time.Duration {
	switch word {
	case "ns", "nanoseconds":
		return time.Nanosecond
	case "us", "µs", "μs", "usec", "microseconds":
		return time.Microsecond
	case "ms", "msec", "millis", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "seconds":
		return time.Second
	}
	return 0
}

const unreadableUnit = "the heading %s is not UTF-8, so its unit could be seconds or µs: save the file as UTF-8"

// mayBeMicroseconds guards against a "µs" that was saved in a code page. The "µ" is then
// not a letter, so the heading seems to say seconds.
func mayBeMicroseconds(heading string, unit time.Duration) bool {
	return unit == time.Second && !utf8.ValidString(heading)
}

// listLayout decides whether first, a line with one number, starts a list.
func (p *preamble) listLayout(in *lines, first []byte) (layout, error) {
	l := columns{{"frame time", "frametime"}}.layout(wholeLine)
	if p.lacking != nil {
		return l, p.lacking
	}
	fail := func(format string) (layout, error) {
		return l, lineError(in.name, p.headingLine, fmt.Errorf(format, excerpt(p.heading)))
	}
	names, separator := splitHeader(p.heading)
	if separator == ',' && filled(names) > 1 && !namesUnit(names) && bytes.IndexByte(first, ',') >= 0 {
		return fail("unknown format: no frame-time column (MsBetweenPresents or FrameTime) in %s" + orName)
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
	case mayBeMicroseconds(string(p.heading), unitOf(last)) && !counted:
		return fail(unreadableUnit)
	case unitOf(last) != 0 && !counted:
		l.unit = unitOf(last)
	}
	if m, named := meaningOf(heading); named {
		l.kind = m.kind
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
		"and no list of frame times; expected a log of PresentMon, OCAT, CapFrameX, FrameView, MangoHud, FRAPS or Unreal, a list or a takt recording"+orName, in.number))
}
