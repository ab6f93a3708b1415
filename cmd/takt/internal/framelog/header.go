package framelog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// splitHeader splits a line at whichever separator gives the most cells. Names and
// numbers may each hold a comma, so commas must give two cells more than another separator does.
func splitHeader(line []byte) (columns, byte) {
	line = bytes.TrimPrefix(line, []byte("\ufeff")) // where one file was joined to another
	best := row{separator: wholeLine, text: line, ends: []int{len(line)}}
	for _, separator := range []byte{'\t', ';', ','} {
		handicap := oneIf(separator == ',' && best.separator != wholeLine)
		if r := (row{separator: separator}); r.split(line) && r.len() > best.len()+handicap {
			best = r
		}
	}
	names := make(columns, best.len())
	for i := range names {
		names[i] = columnNamed(string(best.cell(i)))
	}
	return names, best.separator
}

const orName = "; if a column holds the frame time or a clock, give --column its name or number"

// preamble is the search for the first row of a table or a list. A title may look
// like a header, so the header is the last such line above that row.
type preamble struct {
	in *lines
	Options
	byNumber bool // Column is a number, so any line may be the header

	header  *layout
	heading *layout // a line that may head a list
	named   bool    // an earlier heading was just the frame time's name
	widest  columns
	lacking error // about a line that looked like a header but has no frame time
}

// findLayout reads up to the first row, which is then the current line.
func findLayout(in *lines, o Options) (*layout, error) {
	number, err := strconv.Atoi(o.Column)
	if err == nil && number < 1 {
		return nil, fileError(in.name, fmt.Errorf("--column is %d: want a name, or a number from 1", number))
	}
	p := preamble{in: in, Options: o, byNumber: err == nil}
	for count := 0; count < maxPreambleLines && in.next(); count++ {
		if err := refusal(in.text); err != nil {
			return nil, in.fail(err)
		}
		names, separator := splitHeader(in.text)
		l := names.layout(separator, o)
		l.text, l.line, l.commented = string(in.text), in.number, isComment(in.text) || isDivider(in.text)
		switch {
		case l.commented:
			p.noteComment(l)
		case p.header != nil && p.fitsHeader(l):
			return p.check(p.header)
		case p.byNumber && l.frameTime >= 0 && isNumber([]byte(names[l.frameTime].text)):
			return make(columns, len(names)).layout(separator, o), nil
		case o.Column == "" && isNumber(cellOf(in.text, wholeLine, 0)):
			return p.list()
		default:
			p.noteText(l)
		}
	}
	return nil, cmp.Or(in.err, p.explain())
}

func cellOf(line []byte, separator byte, i int) []byte {
	r := row{separator: separator}
	r.split(line)
	return r.cell(i)
}

// refusal names the files that look like logs of frames, and are not.
func refusal(line []byte) error {
	switch key := columnNamed(string(line[:min(len(line), 256)])).key; {
	case strings.Contains(key, "hardwaremonitoringlog"):
		return errors.New("an MSI Afterburner log, whose rows are samples and not frames: capture the game with PresentMon or CapFrameX")
	case strings.Contains(key, "minfps") && strings.Contains(key, "averagefps"):
		return errors.New("a MangoHud summary, which has no frames: give the log beside it, whose name lacks _summary")
	case strings.HasPrefix(key, "taktrecordingversion"):
		return errors.New("a takt recording must start on the first line: remove what is above it")
	}
	return nil
}

// isHeader is false of a list's heading, even of one such as "Frame time, ms".
func (l *layout) isHeader() bool {
	if l.commented && l.hasNumber() {
		return false
	}
	return l.frameTime >= 0 && (l.Column != "" || l.format != List || l.hasColumns())
}

func (l *layout) hasColumns() bool {
	if len(l.names) == 2 && unitOf(l.names[1].key) != 0 {
		return !strings.Contains(l.names[0].key, "time") && len(l.names[0].words) < 3
	}
	return l.names.filled() > 1 || l.frameTime > 0
}

func (l *layout) hasNumber() bool {
	return slices.ContainsFunc(l.names, func(name column) bool { return isNumber([]byte(name.text)) })
}

// isBetterHeader is false of a line below the header that only gives the units of its columns.
func (p *preamble) isBetterHeader(l *layout) bool {
	return l.isHeader() && (p.header == nil || len(l.names) != len(p.header.names) || unitOf(l.names[l.frameTime].key) == 0)
}

// noteComment allows for a header or a heading behind a comment mark, as NumPy and gnuplot have it.
func (p *preamble) noteComment(l *layout) {
	if p.isBetterHeader(l) && (p.header == nil || len(l.names) >= len(p.header.names)+oneIf(p.byNumber)) {
		p.header = l
	}
	if p.heading == nil || p.heading.headingMeaning() == (meaning{kind: likelyTimes}) && l.headingMeaning() != (meaning{kind: likelyTimes}) {
		p.heading = l
	}
}

func (p *preamble) noteText(l *layout) {
	switch {
	case l.isHeader():
		p.header = l
	case l.frameTime >= 0:
		p.named = p.named || l.names[l.frameTime].saysFrameTime()
	case l.format != List && l.hasColumns():
		p.lacking = p.in.fail(errors.New("missing column: the header has no MsBetweenPresents or FrameTime" + orName))
	}
	p.heading = l
	if len(l.names) > len(p.widest) {
		p.widest = l.names
	}
}

// fitsHeader reports whether a line is a row of the header found so far.
func (p *preamble) fitsHeader(l *layout) bool {
	if !p.header.commented && !p.byNumber {
		return l.hasNumber() || !p.isBetterHeader(l)
	}
	cell := cellOf(p.in.text, p.header.separator, p.header.frameTime)
	return (isNumber(cell) || len(cell) > 0 && absent(cell)) && len(l.names) <= len(p.header.names)
}

// check refuses a frame-time column whose name leaves a doubt.
func (p *preamble) check(l *layout) (*layout, error) {
	var problem string
	name := l.names[l.frameTime]
	twin := func(other column) bool { return other.text == name.text || p.Column == "" && other.key == name.key }
	switch {
	case !p.byNumber && slices.ContainsFunc(l.names[l.frameTime+1:], twin):
		problem = "two columns have the name %s: give --column a number"
	case p.Unit != 0 || p.Rates:
		return l, nil
	case l.kind == frameRates:
		problem = "the heading %s says these are frame rates, not frame times: give --unit fps to read them so"
	case l.unit == time.Second && !utf8.ValidString(name.text): // A µ that was saved in a code page is no letter.
		problem = "the heading %s is not UTF-8, so its unit could be seconds or µs: give --unit, or save the file as UTF-8"
	default:
		return l, nil
	}
	return nil, lineError(p.in.name, l.line, fmt.Errorf(problem, excerpt(name.text)))
}

var (
	// mistypedNumber tells a bad first value, such as 16.7x or NaN, from a heading or a date.
	mistypedNumber = regexp.MustCompile(`(?i)^["+,;\s-]*(nan|inf|infinity|#[a-z/0]+[!?]|#n/a|\d[^\s-]*-?[^\s-]*)["+,;\s-]*$`)
	// endsWithAmount is true of a title such as "Run of 30 s" or "Capped at 60fps", whose last word is not the list's unit.
	endsWithAmount = regexp.MustCompile(`(^|[\s@])[\d.]+\s*\pL+\W*$`)
)

// headingMeaning is what a line says of a list below it.
func (l *layout) headingMeaning() meaning {
	name := columnNamed(l.text)
	m, _ := name.meaning()
	mentionsRate := m.kind == frameRates && len(name.words) > 2 && !strings.HasSuffix(name.key, "fps") && !strings.HasPrefix(name.key, "frame")
	if mentionsRate || endsWithAmount.MatchString(l.text) {
		return meaning{kind: likelyTimes}
	}
	return m
}

// list returns the layout of a list that starts on the current line.
func (p *preamble) list() (*layout, error) {
	l, h := columns{columnNamed("FrameTime")}.layout(wholeLine, p.Options), p.heading
	if h == nil || p.lacking != nil {
		return l, p.lacking
	}
	l.meaning, l.line, l.names[0].text = h.headingMeaning(), h.line, h.text
	switch {
	case h.separator == ',' && h.hasColumns() && (!h.commented || len(h.names) == 2) && bytes.ContainsRune(cellOf(p.in.text, wholeLine, 0), ',') && p.in.text[0] != '"':
		return nil, lineError(p.in.name, h.line, fmt.Errorf("unknown format: no frame-time column (MsBetweenPresents or FrameTime) in %s"+orName, excerpt(h.text)))
	case mistypedNumber.MatchString(h.text), p.named && h.frameTime < 0 && l.unit == 0:
		return nil, lineError(p.in.name, h.line, fmt.Errorf("the frame time %s is not a number", excerpt(h.text)))
	}
	return p.check(l)
}

// explain says why a file has no first row.
func (p *preamble) explain() error {
	switch {
	case p.heading == nil:
		return fileError(p.in.name, errors.New("the file is empty"))
	case p.header != nil && !p.byNumber:
		return p.in.fail(errNoFrames)
	case p.Column != "":
		var texts []string
		for _, name := range p.widest[:min(len(p.widest), 20)] {
			texts = append(texts, excerpt(name.text))
		}
		return fileError(p.in.name, fmt.Errorf("no column %q with numbers in it: the table has %s", p.Column, cmp.Or(strings.Join(texts, ", "), "no header")))
	}
	return cmp.Or(p.lacking, fileError(p.in.name, fmt.Errorf("unknown format: lines 1 to %d hold no header with MsBetweenPresents or FrameTime, "+
		"and no list of frame times; expected a log of PresentMon, OCAT, CapFrameX, FrameView, MangoHud, FRAPS or Unreal, a list or a takt recording"+orName, p.in.number)))
}
