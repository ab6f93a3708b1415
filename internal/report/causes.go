package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

const catchingUp = "update, catching up after a longer frame"

// CommonCause is the late frames that share a cause, a zone and a function.
type CommonCause struct {
	Why    string // safe to print
	Frames int
	Lost   Figure // how late they made the next ones, in all
	Worst  WorstFrame
}

// commonCauses shows what a list of the worst frames hides: a small hitch that comes often.
// It returns first those that lost the most time.
func (s standard) commonCauses() []CommonCause {
	const kept = 8
	if s.stream.Loop == nil {
		return nil
	}
	var causes []CommonCause
	places := map[string]int{}
	for f := range s.stream.Frames() {
		if s.cause(f) == "" {
			continue
		}
		frame := s.describe(f)
		why := cmp.Or(frame.Why(), unknownCause)
		if s.catchesUp(f) {
			why = catchingUp
		}
		if _, seen := places[why]; !seen {
			places[why], causes = len(causes), append(causes, CommonCause{Why: why, Worst: frame})
		}
		c := &causes[places[why]]
		c.Frames, c.Lost = c.Frames+1, c.Lost+Milliseconds(s.lateBy(f))
		if frame.Time > c.Worst.Time {
			c.Worst = frame
		}
	}
	slices.SortStableFunc(causes, func(a, b CommonCause) int { return cmp.Compare(b.Lost, a.Lost) })
	return causes[:min(len(causes), kept)]
}

func (s standard) lateBy(f timeline.Frame) time.Duration {
	if s.judged {
		return s.stream.Loop.Parts.At(f.Index).Rare().Late.By
	}
	return s.shown(f) - s.budget()
}

// catchesUp reports a frame that was long only because it ran the ticks that the one before left owing.
// Those ran at twice real speed or more, so the function that was running is not to blame.
func (s standard) catchesUp(f timeline.Frame) bool {
	return f.Index > 0 && s.cause(f) == measure.Update.String() &&
		s.stream.Loop.Parts.At(f.Index).Ticks > 1 && s.stream.Time(f.Index-1) >= 2*f.Length
}

// RepeatedCauses returns nil if no cause came twice, since the worst frames then say it all.
func (s *Summary) RepeatedCauses() []CommonCause {
	if !slices.ContainsFunc(s.causes, func(c CommonCause) bool { return c.Frames > 1 }) {
		return nil
	}
	return s.causes
}

// chiefCause names the cause of most late frames, and the one that lost most of the time if that is another.
func (s *Summary) chiefCause() string {
	lost, lostInAll := map[string]Figure{}, Figure(0)
	for _, c := range s.causes {
		lost[*c.Worst.Cause] += c.Lost
		lostInAll += c.Lost
	}
	commonest := slices.IndexFunc(measure.CauseNames[:], func(name string) bool { return 2*s.LateFrames[name] > s.late() })
	costliest := slices.IndexFunc(measure.CauseNames[:], func(name string) bool { return 2*lost[name] > lostInAll })
	switch {
	case commonest < 0:
		return ""
	case costliest < 0 || costliest == commonest:
		return fmt.Sprintf(" (mostly %s)", measure.CauseNames[commonest])
	}
	return fmt.Sprintf(" (mostly %s, but %s lost the most time)", measure.CauseNames[commonest], measure.CauseNames[costliest])
}

type advice struct{ Cause, Text string }

// adviceFor explains each cause that some frame was late by.
func adviceFor(streams []*Summary) (all []advice) {
	for cause, name := range measure.CauseNames {
		if slices.ContainsFunc(streams, func(s *Summary) bool { return s.LateFrames[name] > 0 }) {
			all = append(all, advice{name, measure.Advice[cause]})
		}
	}
	return all
}
