package framelog

import (
	"slices"
	"strings"
	"time"
)

// layout is what a header says of its file.
type layout struct {
	meaning
	places
	names     columns
	format    Format
	separator byte
	grows     bool // its rows gain columns, as Unreal's do
	chosen    bool // the user has named a column that is not the usual one
}

// places says which column has each figure. One that the file lacks is -1.
type places struct {
	frameTime, addedTime                               int // the frame time is their sum
	process, processID, swapChain                      int
	dropped, displayed, untilDisplayed, animationError int
	clock, frameType, multiplier                       int
	systemInfo                                         int // OCAT's free text, on the first row only
	fps, elapsed                                       int
}

// column is a name in a header. Its key has only the letters and digits, in lower case.
type column struct{ text, key string }

type columns []column

func (c columns) find(keys ...string) int {
	for _, key := range keys {
		if i := slices.IndexFunc(c, func(name column) bool { return name.key == key }); i >= 0 {
			return i
		}
	}
	return -1
}

func (c columns) layout(separator byte) layout {
	l := layout{names: c, format: List, separator: separator, grows: c.find("events") == 0}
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
		fps:            c.find("fps"),
		elapsed:        c.find("elapsed"),
	}
	l.findFrameTime()
	switch {
	case max(l.process, l.processID, l.swapChain, l.displayed, l.addedTime, c.find("msbetweenpresents")) >= 0:
		l.format = PresentMon
		if l.kind != likelyClock {
			l.kind = frameTimes
		} else {
			l.frameTime = -1
		}
	case max(l.fps, l.elapsed, c.find("cpuload", "gpuload")) >= 0 && l.unit == 0:
		l.format, l.kind = MangoHud, frameTimes
		if l.frameTime != c.find("frametime") {
			l.frameTime = -1
		}
	}
	return l
}

// findFrameTime also finds the clock that runs with it: a present's, or the start of the CPU's work.
func (l *layout) findFrameTime() {
	c := l.names
	l.frameTime = c.find("msbetweenpresents")
	if l.frameTime >= 0 {
		l.unit, l.clock = time.Millisecond, c.find("timeinseconds", "timeinms", "timeinqpc", "qpctime")
		return
	}
	l.clock = c.find("cpustarttime", "cpustarttimeinms", "cpustarttimeinseconds", "cpustartqpc", "cpustartqpctime")
	l.frameTime = c.find("frametime")
	if l.frameTime >= 0 {
		l.kind = likelyTimes
		return
	}
	if busy, wait := c.find("cpubusy"), c.find("cpuwait"); min(busy, wait) >= 0 {
		l.frameTime, l.addedTime, l.unit = busy, wait, time.Millisecond
		return
	}
	best := 0
	for i, name := range c {
		parts := words([]byte(name.text))
		if m, named := meaningOf(parts); named && rank(parts, m) > best {
			l.frameTime, l.meaning, best = i, m, rank(parts, m)
		}
	}
	if len(c) >= 2 && filled(c) == 2 && c[0].key == "frame" && c[1].key == "timems" {
		l.kind = frapsClock
	}
}

// rank prefers a column that is surely the frame time to one that may be.
func rank(name []string, m meaning) int {
	switch {
	case strings.HasPrefix(strings.Join(name, ""), "frametime"):
		return 3
	case m.kind == likelyTimes:
		return 2
	}
	return 1
}

// meaningOf reads a name that ends with a unit, such as "Frame time (ns)", "dt_ms" or "FrameTimeMs".
func meaningOf(name []string) (m meaning, named bool) {
	key := strings.Join(name, "")
	for _, base := range []string{"frametime", "frametimes", "frameduration", "framedelta", "frame", "deltatime", "delta", "dt", "duration", "", "time", "timestamp", "clock"} {
		unit, ok := strings.CutPrefix(key, base)
		unit = strings.TrimPrefix(unit, "in")
		// A bare s may be a plural, as in "frames".
		m.unit = unitOf(unit)
		if ok && m.unit != 0 && (unit != "s" || name[len(name)-1] == "s") {
			m.kind = likelyTimes
			if strings.HasPrefix(base, "time") || base == "clock" {
				m.kind = likelyClock
			}
			return m, true
		}
	}
	return meaning{}, false
}

func countsFrames(key string) bool {
	return slices.Contains([]string{"", "frame", "frames", "frameno", "framenumber", "frameindex", "frameid", "index", "id", "no", "n", "i", "tick"}, key)
}
