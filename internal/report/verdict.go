package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// unknownCause counts the late frames of a log that has only frame times.
const unknownCause = "unknown"

// standard decides which of a stream's frames were late.
type standard struct {
	stream *timeline.Stream
	hz     float64 // zero if there is no target
	// judged is set if the recording's own verdicts count. Otherwise a frame time is held against the target.
	judged    bool
	displayed bool // the log has the display's times
}

func standardFor(stream *timeline.Stream, targetHz float64) standard {
	if loop := stream.Loop; loop != nil && targetHz == 0 {
		return standard{stream: stream, hz: loop.TargetHz, judged: loop.Timed}
	}
	return standard{stream: stream, hz: targetHz, displayed: stream.HasDisplayTimes()}
}

func (s standard) budget() time.Duration {
	if s.hz == 0 {
		return 0
	}
	return time.Duration(1e9 / s.hz)
}

// shown returns a frame's time on the display, if the log has that, and otherwise its own. It is zero if it was never shown.
func (s standard) shown(f timeline.Frame) time.Duration {
	if !s.displayed {
		return f.Length
	}
	if s.stream.Dropped(f.Index) {
		return 0
	}
	return cmp.Or(s.stream.DisplayTime(f.Index), f.Length)
}

// cause returns why a frame made the next one late, or "" if it did not.
func (s standard) cause(f timeline.Frame) string {
	var parts timeline.Parts
	if s.stream.Loop != nil {
		parts = *s.stream.Loop.Parts.At(f.Index)
	}
	over := s.shown(f) - s.budget()
	switch {
	case !s.judged && (s.hz == 0 || parts.Mark != timeline.NoGap || over <= measure.Tolerance(s.budget())):
	case parts.Rare().Late != nil:
		return parts.Rare().Late.Cause.String()
	case !s.judged:
		return s.likelyCause(&parts)
	}
	return ""
}

// likelyCause is for a frame that the loop took to be on time, and that is late only by another target.
func (s standard) likelyCause(parts *timeline.Parts) string {
	loop, overran := s.stream.Loop, parts.Update+parts.Draw >= s.budget()
	switch {
	case loop == nil || !loop.Timed:
	case overran && parts.Update > parts.Draw:
		return measure.Update.String()
	case overran:
		return measure.Draw.String()
	case loop.Hosted:
		return measure.Host.String()
	}
	return unknownCause
}

// countLate returns nil if there is no target, or if the rows are not frames.
func (s standard) countLate() map[string]int {
	if s.hz == 0 || s.stream.Sampled {
		return nil
	}
	counts := map[string]int{}
	if s.stream.Loop != nil {
		for _, name := range measure.CauseNames {
			counts[name] = 0
		}
	}
	for f := range s.stream.Frames() {
		if cause := s.cause(f); cause != "" {
			counts[cause]++
		}
	}
	return counts
}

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
	Source   string  `json:"source,omitempty"`
	Tick     int64   `json:"tick,omitempty"`
	Mark     string  `json:"mark,omitempty"`

	index int
	place string // the zone and the function, as words
}

// longestFrames returns up to ten of the frames that count, longest first.
func (s standard) longestFrames(frames iter.Seq[timeline.Frame]) (worst []WorstFrame) {
	const kept = 10
	var longest []timeline.Frame
	for f := range frames {
		place := len(longest)
		for place > 0 && longest[place-1].Length < f.Length {
			place--
		}
		if place < kept {
			longest = slices.Insert(longest[:min(len(longest), kept-1)], place, f)
		}
	}
	for _, f := range longest {
		worst = append(worst, s.describe(f))
	}
	return worst
}

func (s standard) describe(f timeline.Frame) WorstFrame {
	w := WorstFrame{Frame: f.Number, At: Milliseconds(f.At) / 1000, Time: Milliseconds(f.Length), index: f.Index}
	if cause := s.cause(f); cause != "" {
		w.Cause = &cause
	}
	loop := s.stream.Loop
	if loop == nil {
		return w
	}
	parts, longest := loop.Parts.At(f.Index), Phase{Length: -1}
	for _, p := range Phases(f.Length, parts, loop.Hosted) {
		if p.Length > longest.Length {
			longest = p
		}
	}
	w.Mostly, w.Mark = longest.Name, GapName(parts.Mark)
	if late := parts.Rare().Late; late != nil && w.Cause != nil {
		w.Zone, w.Function, w.State, w.place = late.Zone, late.Stack.Function, late.Stack.State, late.Place()
		w.Source, w.Tick = late.Stack.Source, late.Tick
	}
	return w
}

// hitches returns the worst frames that are worth a look: the late ones. With no target, or if
// the usual frame is late too, it is only those well beyond the median.
func (s standard) hitches(median Figure) []WorstFrame {
	usuallyLate := median > Milliseconds(s.budget()+measure.Tolerance(s.budget()))
	return s.longestFrames(func(yield func(timeline.Frame) bool) {
		for f := range s.stream.Frames() {
			late := s.hz > 0 && s.cause(f) != ""
			if late && f.Length <= s.budget()+measure.Tolerance(s.budget()) { // it was held up after its present
				f.Length = s.shown(f)
			}
			standsOut := Milliseconds(f.Length) > max(1.5*median, median+1)
			if (late || s.hz == 0) && (standsOut || s.hz > 0 && !usuallyLate) && !yield(f) {
				return
			}
		}
	})
}

// GapName names a kind of gap for a reader, or is empty for a kind that is not shown.
func GapName(kind timeline.GapKind) string {
	return map[timeline.GapKind]string{timeline.Lost: "lost frames", timeline.Load: "load", timeline.LowerRate: "lower rate"}[kind]
}

// Why is the cause, the zone and the function, as far as they are known. It is safe to print.
func (w WorstFrame) Why() string {
	if w.Cause == nil || *w.Cause == unknownCause {
		return ""
	}
	return Printable(*w.Cause + w.place)
}

// Where is the file, the line and the tick, as far as they are known. It is safe to print.
func (w WorstFrame) Where() string {
	var parts []string
	if w.Source != "" {
		parts = append(parts, Printable(w.Source))
	}
	if w.Tick > 0 {
		parts = append(parts, fmt.Sprint("tick ", w.Tick))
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

func (w WorstFrame) sentence(when string) string {
	text := fmt.Sprintf("The worst hitch took %.1f ms%s", w.Time, when)
	if w.Why() != "" {
		text += ": " + w.Why()
	}
	return text + "."
}

// misses reports whether over 1% of the frames were late or of the ticks dropped, or the mean rate is well short.
func (s *Summary) misses() bool {
	if s.OnlyMarked() != "" {
		return false
	}
	short := s.TargetFPS.Known() && (100*s.late() > s.Frames || s.AverageFPS < 0.95*s.TargetFPS && s.LateFrames != nil)
	return short || s.dropsTicks() || s.hostIsSlow()
}

func (s *Summary) dropsTicks() bool { return 100*s.DroppedTicks > s.DroppedTicks+s.Ticks }

// hostIsSlow reports that the only target is a host's rate, which is lower than any display's.
func (s *Summary) hostIsSlow() bool {
	const slowestDisplay = 23
	return s.hostsRate && s.TargetFPS < slowestDisplay
}

// OnlyMarked says what the stream is, if it has nothing but loads and lower rates.
func (s *Summary) OnlyMarked() string {
	loop := s.Stream.Loop
	has := func(kind timeline.GapKind) bool {
		return loop.Parts.Any(func(p *timeline.Parts) bool { return p.Mark == kind })
	}
	switch {
	case loop == nil || has(timeline.NoGap):
		return ""
	case !has(timeline.LowerRate):
		return "loading"
	case !has(timeline.Load):
		return "at a lower rate that the game chose"
	}
	return "loading, or at a lower rate that the game chose"
}

func (s *Summary) late() (count int) {
	for _, frames := range s.LateFrames {
		count += frames
	}
	return count
}

// Verdict answers in a few sentences whether the game holds its rate, and what its worst hitch was.
func (s *Summary) Verdict() string {
	if s.Sampled {
		return fmt.Sprintf("The log has %d samples, not every frame, so it cannot show whether frames were late.", s.Frames)
	}
	sentences := []string{s.judgement()}
	if whole := s.Stream.Whole; whole != nil {
		from, to := s.Stream.Span()
		_, end := whole.Span()
		sentences = slices.Insert(sentences, 0, fmt.Sprintf("This is %.2f s to %.2f s, of %.2f s in all.", from.Seconds(), to.Seconds(), end.Seconds()))
	}
	if len(s.Hitches) > 0 {
		w := s.Hitches[0]
		sentences = append(sentences, w.sentence(fmt.Sprintf(", at %.2f s (frame %d)", w.At, w.Frame)))
	}
	var leftOut []string
	for _, kind := range []timeline.GapKind{timeline.Load, timeline.LowerRate, timeline.Lost} {
		if gap := s.Stream.SumOf(kind); gap.Length > 0 || gap.Frames > 0 {
			what := map[timeline.GapKind]string{timeline.Load: "of loading", timeline.LowerRate: "at a lower rate that the game chose", timeline.Lost: "of lost frames"}
			leftOut = append(leftOut, fmt.Sprintf("%.2f s %s", gap.Length.Seconds(), what[kind]))
		}
	}
	if len(leftOut) > 0 {
		sentences = append(sentences, "Left out: "+strings.Join(leftOut, ", and ")+".")
	}
	return strings.Join(sentences, " ")
}

// judgement is the verdict without the details.
func (s *Summary) judgement() string {
	if s.OnlyMarked() != "" {
		return fmt.Sprintf("All of it is %s, so it is not judged.", s.OnlyMarked())
	}
	sentences := []string{s.rateSentence()}
	if s.Fall != nil && (s.misses() || !s.TargetFPS.Known() || s.hostsRate) {
		sentences = slices.Insert(sentences, 0, s.Fall.sentence())
	}
	if s.dropsTicks() {
		sentences = append(sentences, fmt.Sprintf("It dropped %.0f of %.0f ticks, so the game ran slow.", s.DroppedTicks, s.DroppedTicks+s.Ticks))
	}
	return strings.Join(sentences, " ")
}

func (s *Summary) rateSentence() string {
	average := unit{1, 2, ""}.format(s.AverageFPS)
	if s.hostIsSlow() {
		return fmt.Sprintf("Its host gives it only %s frames a second, and it has no target of its own.", average)
	}
	if !s.TargetFPS.Known() {
		return fmt.Sprintf("It averages %s frames a second, with %s; give --target to count late frames.", average, plural(s.Stutters, "stutter"))
	}
	target := strconv.FormatFloat(float64(s.TargetFPS), 'f', 2, 64)
	target = "its target of " + strings.TrimSuffix(target, ".00") + " frames a second"
	late := fmt.Sprintf("%d of %s %s late", s.late(), plural(s.Frames, "frame"), map[bool]string{true: "was", false: "were"}[s.late() == 1])
	switch {
	case s.misses():
		return fmt.Sprintf("It misses %s: %s%s, and it averages %s.", target, late, s.chiefCause(), average)
	case s.late() == 0:
		return fmt.Sprintf("It holds %s: no frame was late.", target)
	}
	return fmt.Sprintf("It holds %s: %s.", target, late)
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
