package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// hang is how late one frame must be to fail a span by itself, however many others were on time.
const hang = time.Second

// stateWords has the states that a verdict mentions.
var stateWords = [...]struct {
	state timeline.State
	grade measure.Grade
	words string
}{
	{timeline.Behind, measure.Failed, "behind with its ticks"},
	{timeline.Paused, measure.Remark, "paused"},
	{timeline.Unfocused, measure.Remark, "without the focus"},
	{timeline.SlowMotion, measure.Remark, "in slow motion"},
	{timeline.FastForward, measure.Remark, "in fast-forward"},
	{timeline.Forced, measure.Remark, "being stepped or sprinted"},
	{timeline.Limited, measure.Remark, "held at its tick limit"},
}

// Verdict answers in a few sentences whether the game holds its rate, and what its worst hitch was.
func (s *Summary) Verdict() string { return strings.TrimSpace(s.span() + " " + s.Facts.String()) }

// span names the time that a narrowed report covers.
func (s *Summary) span() string {
	if s.Stream.Whole == nil {
		return ""
	}
	from, to := s.Stream.Span()
	_, end := s.Stream.Whole.Span()
	return fmt.Sprintf("This is %.2f s to %.2f s, of %.2f s in all.", from.Seconds(), to.Seconds(), end.Seconds())
}

// judge returns the verdict on the whole stream.
func (s *Summary) judge() (v measure.Verdict) {
	if s.Sampled {
		v.Add(measure.Unknown, "The log has %d samples, not every frame, so it cannot show whether frames were late.", s.Frames)
		return v
	}
	e := s.standard.gather(math.MinInt64, math.MaxInt64)
	if s.standard.hz() == 0 {
		v.Add(measure.Unknown, "It averages %.2f frames a second, with %s; give --target to count late frames.", s.AverageFPS, measure.Count(s.Stutters, "stutter", "stutters"))
	} else {
		s.standard.addRates(&v, e, nil)
	}
	if s.Fall != nil && v.Grade() != measure.Met {
		v = slices.Insert(v, 0, measure.Fact{Grade: measure.Failed, Text: s.Fall.sentence()})
	}
	s.addLosses(&v)
	when := func(w WorstFrame) string { return fmt.Sprintf(", at %.2f s (frame %d)", w.At, w.Frame) }
	s.Unmarked.addWorst(&v, e, when)
	e.addTicksAndStates(&v, false)
	return v
}

// addRates adds a fact for each target. They are the only facts that can make a verdict green.
// The chief target comes first. On the live page that is now, the rate of the latest frame.
func (s standard) addRates(v *measure.Verdict, e *evidence, now *rateEvidence) {
	rates := e.lastingRates(now)
	if len(rates) == 0 {
		v.Add(measure.Unknown, "It has no frame to judge.")
	}
	if i := slices.IndexFunc(rates, func(r *rateEvidence) bool { return r == now || now == nil && r.hz == s.hz() }); i > 0 {
		rates[0], rates[i] = rates[i], rates[0]
	}
	for i, r := range rates {
		holds, misses, averages := "It holds", "It misses", "averages"
		if i > 0 {
			subject := fmt.Sprintf("For %.1f s it", r.Took.Seconds())
			holds, misses, averages = subject+" held", subject+" missed", "averaged"
		}
		hz := strings.TrimSuffix(strconv.FormatFloat(r.hz, 'f', 2, 64), ".00")
		target, grade := "its target of "+hz+" frames a second", measure.Met
		if s.displayed {
			target += " on the display"
		}
		if r.lowered {
			target += ", a rate that the game chose"
		}
		if r.lowered && r.Holds() {
			target = strings.TrimPrefix(target, "its target of ")
		}
		if r.hz < s.namedHz && !timeline.SameRate(r.hz, s.namedHz) { // that shows nothing about the target which the user named
			grade = measure.Remark
		}
		if r.Holds() {
			v.Add(grade, "%s %s: %s.", holds, target, lateText(r.RateTally))
		} else {
			v.Add(measure.Failed, "%s %s: %s%s, and it %s %.2f.", misses, target, lateText(r.RateTally), r.causeText(), averages, r.Average())
		}
	}
}

func lateText(r measure.RateTally) string {
	switch r.Late {
	case 0:
		return "no frame was late"
	case 1:
		return "1 of " + measure.Count(r.Frames, "frame", "frames") + " was late"
	}
	return fmt.Sprintf("%d of %d frames were late", r.Late, r.Frames)
}

func (r *rateEvidence) causeText() string {
	switch commonest, costliest := r.chiefCauses(); {
	case commonest == "":
		return ""
	case costliest == "" || costliest == commonest:
		return fmt.Sprintf(" (mostly %s)", commonest)
	default:
		return fmt.Sprintf(" (mostly %s, but %s lost the most time)", commonest, costliest)
	}
}

// addWorst names the worst hitch. The figures beside it may have a longer frame, so it accounts for that too.
func (s *Summary) addWorst(v *measure.Verdict, e *evidence, when func(WorstFrame) string) {
	if s.standard.addHang(v, e, when) || len(s.Hitches) == 0 {
		return
	}
	v.Add(measure.Remark, "%s", s.standard.hitchSentence(s.Hitches[0], when))
	if longest := s.Worst[0]; s.Stream.Loop != nil && longest.Cause == nil && !s.Stream.Loop.Parts.At(longest.index).Has(timeline.Last) && longest.Time > s.Hitches[0].Time {
		v.Add(measure.Remark, "Its longest frame, of %.1f ms, was not late: the loop or the game chose that wait.", longest.Time)
	}
}

// addHang reports whether the worst frame was a hang.
func (s standard) addHang(v *measure.Verdict, e *evidence, when func(WorstFrame) string) bool {
	hung := e.worst.Length-intervalOf(e.worst.hz) >= hang
	if hung {
		v.Add(measure.Failed, "%s", s.hitchSentence(s.describe(e.worst), when))
	}
	return hung
}

func (s standard) hitchSentence(w WorstFrame, when func(WorstFrame) string) string {
	text := fmt.Sprintf("The worst hitch took %.1f ms", w.Time)
	if w.Time >= Milliseconds(hang) {
		text = fmt.Sprintf("It hung for %.1f s", w.Time/1000)
	}
	if s.displayed {
		text += " on the display"
	}
	if text += when(w); w.Why() != "" {
		text += ": " + w.Why()
	}
	return text + "."
}

// addTicksAndStates says what the game did beside making frames. If live is set, the last frame's states are in the present tense.
func (e *evidence) addTicksAndStates(v *measure.Verdict, live bool) {
	if e.dropped > 0 {
		v.Add(measure.Failed, "It dropped %d of %s, so the game ran slow.", e.dropped, measure.Count(e.dropped+e.ticks, "tick", "ticks"))
	}
	for i, s := range stateWords {
		if live && e.lastStates&s.state != 0 {
			v.Add(s.grade, "The game is %s.", s.words)
		} else if e.spent[i] > 0 {
			v.Add(s.grade, "It was %s for %.2f s.", s.words, e.spent[i].Seconds())
		}
	}
	if e.loading > 0 {
		v.Add(measure.Remark, "It was loading or away for %.2f s, which is not judged.", e.loading.Seconds())
	}
}

// addLosses says what the log should have, and has not.
func (s *Summary) addLosses(v *measure.Verdict) {
	if blind := s.Blind(); blind != "" {
		grade := measure.Unknown
		if s.Stream.SumOf(timeline.Unfinished).Length > 0 {
			grade = measure.Failed
		}
		v.Add(grade, "Not all of it can be seen: %s.", blind)
	}
	if loop := s.Stream.Loop; loop != nil && loop.Panicked > 0 {
		v.Add(measure.Failed, "The game panicked in its last frame, %d.", loop.Panicked)
	}
}

// Blind says what the stream lacks, or is empty if it has every frame. No gate passes and no verdict is green on a stream that lacks any.
func (s *Summary) Blind() string {
	var lacks []string
	if s.Sampled {
		lacks = append(lacks, "the log holds samples, not every frame; set MangoHud's log_interval to 0")
	}
	if lost := s.Stream.SumOf(timeline.Lost); lost.Frames > 0 {
		lacks = append(lacks, "the recording lost "+measure.Count(lost.Frames, "frame", "frames"))
	} else if lost.Length > 0 {
		lacks = append(lacks, fmt.Sprintf("the log's own clock shows %.1f ms that are in no frame", Milliseconds(lost.Length)))
	}
	if end := s.Stream.SumOf(timeline.Unfinished); end.Length > 0 {
		lacks = append(lacks, fmt.Sprintf("the game hung after its last frame, for %.0f s or more%s", math.Floor(end.Length.Seconds()), stuckIn(s.Stream)))
	} else if end.Kind == timeline.Unfinished {
		lacks = append(lacks, "the recording is cut short, so a hang or a crash may have ended it")
	}
	return strings.Join(lacks, ", and ")
}

// stuckIn says where a recording's game hung, after a comma, as far as that is known. It is safe to print.
func stuckIn(stream *timeline.Stream) string {
	hang := measure.Late{Stack: stream.Loop.StuckIn}
	place, where := hang.Place(), WorstFrame{Source: hang.Stack.Source, Tick: hang.Stack.Tick, Caller: hang.Caller()}.Where()
	if where == "" {
		return Printable(place)
	}
	return Printable(place) + ", at " + where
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
