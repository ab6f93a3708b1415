package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// WorstFrame is one of a stream's longest.
type WorstFrame struct {
	Frame int64  `json:"frame"` // from 1
	At    Figure `json:"at_seconds"`
	Time  Figure `json:"ms"`
	// Mostly is the part of the frame that took longest, if the log has the parts.
	Mostly string `json:"mostly,omitempty"`
	// Cause is nil unless the frame made the next one late.
	Cause    *string `json:"cause"`
	Zone     string  `json:"zone,omitempty"`
	Function string  `json:"function,omitempty"`
	State    string  `json:"state,omitempty"`
	Caller   string  `json:"caller,omitempty"`
	Source   string  `json:"source,omitempty"`
	Tick     int64   `json:"tick,omitempty"`
	Mark     string  `json:"mark,omitempty"`

	index int
	place string // the zone and the function, as words
}

// longest keeps the ten longest of the frames that it is offered, longest first.
type longest []timeline.Frame

func (l *longest) offer(f timeline.Frame) {
	const kept = 10
	place := len(*l)
	for place > 0 && (*l)[place-1].Length < f.Length {
		place--
	}
	if place < kept {
		*l = slices.Insert((*l)[:min(len(*l), kept-1)], place, f)
	}
}

// longestFrames returns the longest frame times, late or not.
func (s standard) longestFrames() (worst []WorstFrame) {
	var frames longest
	for f := range s.stream.Frames() {
		frames.offer(f)
	}
	for _, f := range frames {
		judged := f
		if s.displayed {
			judged.Length = s.stream.DisplayTime(f.Index)
		}
		w := s.describe(s.judge(judged))
		w.Time = Milliseconds(f.Length)
		worst = append(worst, w)
	}
	return worst
}

// isHitch reports whether a frame is worth a look: a late one. With no target, or
// if the usual frame is late too, it must also be well beyond the median.
func (s standard) isHitch(f *judgedFrame, median Figure) bool {
	if f.hz > 0 && f.lateBy == 0 {
		return false
	}
	target := intervalOf(f.hz)
	usuallyOnTime := median <= Milliseconds(target+measure.Tolerance(target, false))
	return f.hz > 0 && usuallyOnTime || Milliseconds(f.Length) > max(1.5*median, median+1)
}

func (s standard) describe(f judgedFrame) WorstFrame {
	w := WorstFrame{Frame: f.Number, At: Milliseconds(f.At) / 1000, Time: Milliseconds(f.Length), index: f.Index}
	if f.cause != "" {
		w.Cause = new(f.cause)
	}
	if f.parts == nil {
		return w
	}
	longest := Phase{Length: -1}
	for _, p := range Phases(f.Length, f.parts, s.stream.Loop.Hosted) {
		if p.Length > longest.Length {
			longest = p
		}
	}
	w.Mostly, w.Mark = longest.Name, GapName(f.parts.Mark)
	if late := f.parts.Rare().Late; late != nil && w.Cause != nil {
		w.Zone, w.Function, w.State, w.place = late.Zone, late.Stack.Function, late.Stack.State, late.Place()
		w.Source, w.Tick, w.Caller = late.Stack.Source, late.Tick, late.Caller()
	}
	return w
}

// GapName names a kind of gap for a reader, or is empty for a kind that is not shown.
func GapName(kind timeline.GapKind) string {
	return gapStyles[kind].name
}

// Why is the cause, the zone and the function, as far as they are known. It is safe to print.
func (w WorstFrame) Why() string {
	if w.Cause == nil || *w.Cause == unknownCause {
		return ""
	}
	return Printable(*w.Cause + w.place)
}

// Where is the file, the line, the tick and the caller, as far as they are known. It is safe to print.
func (w WorstFrame) Where() string {
	var parts []string
	if w.Source != "" {
		parts = append(parts, Printable(w.Source))
	}
	if w.Tick > 0 {
		parts = append(parts, fmt.Sprint("tick ", w.Tick))
	}
	if w.Caller != "" {
		parts = append(parts, "called by "+Printable(w.Caller))
	}
	return strings.Join(parts, ", ")
}

// When is the frame's time, and when it began if that is known.
func (w WorstFrame) When() string {
	if !w.At.Known() {
		return fmt.Sprintf("%.1f ms", w.Time)
	}
	return fmt.Sprintf("%.1f ms at %.2f s", w.Time, w.At)
}
