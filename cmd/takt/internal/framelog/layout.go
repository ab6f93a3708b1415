package framelog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// layout is what a header and the user say of a file.
type layout struct {
	Options
	meaning // of the frame-time column
	places
	names     columns
	format    Format
	separator byte
	settled   time.Duration // the unit of the frame times, once the first stream has shown it

	text      string // of the header
	line      int
	commented bool // the header is behind a comment mark
	grows     bool // its rows gain columns, as Unreal's do
	isDump    bool // of Android's gfxinfo, whose sections have text between them
	chosen    bool // the user has named a column that is not the usual one
}

// places says which column has each figure. One that the file lacks is -1.
type places struct {
	frameTime, addedTime                               int // the frame time is their sum
	process, processID, swapChain                      int
	dropped, displayed, untilDisplayed, animationError int
	frameType, multiplier                              int
	systemInfo                                         int // OCAT's free text, on the first row only
	clock, rate, counter                               int // what the frame times are checked against
}

// meaning is what a name says of the numbers below it.
type meaning struct {
	unit time.Duration // zero if it is not stated
	kind columnKind
}

type columnKind uint8

const (
	frameTimes  columnKind = iota // as a known tool's name for them says
	likelyTimes                   // or a running clock, if they look like one
	likelyClock                   // or frame times, if they do not keep rising
	frameRates
)

// column is a name in a header.
type column struct {
	text  string
	words []string // in lower case
	key   string   // the words, joined
}

func columnNamed(text string) column {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\'' && r != '’' // The end of "Ann's" is no unit.
	})
	return column{text, words, strings.Join(words, "")}
}

// Names are matched by their keys, so "Frame time (ns)", "frame_time_ns" and "FrameTimeNs" are alike.
var (
	timeName  = regexp.MustCompile(`^(frame(?:times?|duration|delta)?|delta(?:time)?|dt|duration|(time|timestamp|clock)|)(?:in)?([mnuµμ]?s|[mu]?secs?|millis|(?:nano|micro|milli)?seconds)$`)
	clockName = regexp.MustCompile(`^(?:time|timestamp|clock|elapsed|elapsedtime|starttime|t)(?:in)?([mnuµμ]?s|secs?|(?:nano|micro|milli)?seconds)?$`)
	rateName  = regexp.MustCompile(`fps|framerate|frames(per)?s(ec(ond)?)?$|hz$|^rate$`)
)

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

// meaning reads a name. It is known if it is one for a frame time or a clock, with a unit.
func (c column) meaning() (m meaning, known bool) {
	m.kind = likelyTimes
	if len(c.words) > 0 {
		m.unit = unitOf(c.words[len(c.words)-1])
	}
	switch found := timeName.FindStringSubmatch(c.key); {
	case rateName.MatchString(c.key) && (m.unit == 0 || m.unit == time.Second) && !strings.Contains(c.key, "frametime"):
		m = meaning{kind: frameRates}
	case found != nil && (found[3] != "s" || m.unit != 0): // An s that is no word of its own is a plural.
		m.unit, known = unitOf(found[3]), true
		if found[2] != "" {
			m.kind = likelyClock
		}
	}
	return m, known
}

type columns []column

func (c columns) find(keys ...string) int {
	for _, key := range keys {
		if i := slices.IndexFunc(c, func(name column) bool { return name.key == key }); i >= 0 {
			return i
		}
	}
	return -1
}

// filled counts the columns that have a name.
func (c columns) filled() (count int) {
	for _, name := range c {
		count += oneIf(name.key != "")
	}
	return count
}

func (c columns) layout(separator byte, o Options) *layout {
	l := &layout{Options: o, names: c, format: List, separator: separator, grows: c.find("events") == 0, isDump: c.find("intendedvsync") >= 0}
	l.places = places{
		addedTime:      -1,
		process:        c.find("application"),
		processID:      c.find("processid"),
		swapChain:      c.find("swapchainaddress"),
		dropped:        c.find("dropped"),
		displayed:      c.find("msbetweendisplaychange", "displayedtime"),
		untilDisplayed: c.find("msuntildisplayed"),
		animationError: c.find("msanimationerror", "animationerror"),
		frameType:      c.find("frametype"),
		multiplier:     c.find("framegenmultiplier"),
		systemInfo:     c.find("motherboard"),
		rate:           c.find("fps", "framerate"),
		counter:        c.find("frames", "framecount", "frame", "framenumber", "frameindex"),
	}
	l.findFrameTime()
	switch {
	case max(l.process, l.processID, l.swapChain, l.displayed, l.addedTime, c.find("msbetweenpresents")) >= 0:
		if l.kind == likelyClock {
			l.frameTime = -1
		}
		l.format, l.kind = PresentMon, frameTimes
	case c.find("fps", "elapsed", "cpuload", "gpuload") >= 0 && l.unit == 0:
		l.format, l.kind, l.clock = MangoHud, frameTimes, c.find("elapsed")
	default:
		l.clock = -1
	}
	if o.Column != "" {
		l.choose(c.findChosen(o.Column))
	}
	for i, name := range c {
		if l.format != PresentMon && (!l.chosen || o.Rates) && i != l.frameTime && l.clock < 0 && clockName.MatchString(name.key) {
			l.clock = i
		}
	}
	return l
}

// findFrameTime also finds PresentMon's clock that runs with it: a present's, or the start of the CPU's work.
func (l *layout) findFrameTime() {
	c := l.names
	l.frameTime, l.kind = c.find("msbetweenpresents"), likelyTimes
	if l.frameTime >= 0 {
		l.unit, l.clock = time.Millisecond, c.find("timeinseconds", "timeinms", "timeinqpc", "qpctime")
		return
	}
	l.frameTime, l.clock = c.find("frametime"), c.find("cpustarttime", "cpustarttimeinms", "cpustarttimeinseconds", "cpustartqpc", "cpustartqpctime")
	if l.frameTime >= 0 {
		return
	}
	if busy, wait := c.find("cpubusy"), c.find("cpuwait"); min(busy, wait) >= 0 {
		l.frameTime, l.addedTime, l.unit = busy, wait, time.Millisecond
		return
	}
	best := -1
	for i, name := range c {
		m, known := name.meaning()
		if sureness := oneIf(name.saysFrameTime()) + oneIf(m.kind == likelyTimes); known && sureness > best {
			l.frameTime, l.meaning, best = i, m, sureness
		}
	}
}

func (c column) saysFrameTime() bool { return strings.HasPrefix(c.key, "frametime") }

// findChosen takes a number from 1, or a name. It prefers the name as it was typed to one with only the same key.
func (c columns) findChosen(wanted string) int {
	if number, err := strconv.Atoi(wanted); err == nil && number <= len(c) {
		return number - 1
	}
	i := slices.IndexFunc(c, func(name column) bool { return name.text == wanted })
	if key := columnNamed(wanted).key; i < 0 && key != "" {
		return c.find(key)
	}
	return i
}

// choose takes the frame times from the user's column. That may hold only a part
// of each frame, or a clock by any name.
func (l *layout) choose(i int) {
	if i == l.frameTime {
		return
	}
	l.frameTime, l.addedTime, l.clock, l.chosen = i, -1, -1, true
	if l.format == MangoHud {
		l.format = List
	}
	if i >= 0 {
		var known bool
		l.meaning, known = l.names[i].meaning()
		if !known && l.kind != frameRates {
			l.kind = likelyClock
		}
	}
}

func (l *layout) isFRAPS() bool {
	return l.names.filled() == 2 && l.names.find("frame") == 0 && l.names.find("timems") == 1
}
