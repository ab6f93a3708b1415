package report

import (
	"cmp"
	"slices"

	"github.com/takt/takt/internal/measure"
)

const catchingUp = "update, catching up after a longer frame"

// CommonCause is the late frames that share a cause, a zone and a function.
type CommonCause struct {
	Why    string // safe to print
	Frames int
	Lost   Figure // how late they made the next ones, in all
	Worst  WorstFrame
}

// lateFrames is the account of a stream's late frames.
type lateFrames struct {
	hitches longest
	// common shows what a list of the worst frames hides: a small hitch that comes often.
	common []CommonCause
	places map[causeKey]int // in common
}

type causeKey struct {
	cause, zone, function, state string
	catchesUp                    bool
}

// addLateFrames fills in the summary's counts of late frames, its hitches and its causes.
func (s *Summary) addLateFrames() {
	const keptCauses = 8
	if s.standard.hz() > 0 && !s.Sampled {
		s.LateFrames = map[string]int{}
	}
	late := lateFrames{places: map[causeKey]int{}}
	for f := range s.standard.frames() {
		judged := s.standard.judge(f)
		if s.standard.isHitch(&judged, s.P50) {
			late.hitches.offer(f)
		}
		if judged.lateBy > 0 && s.LateFrames != nil {
			s.LateFrames[judged.cause]++
		}
		if judged.lateBy > 0 && judged.parts != nil {
			late.addCause(s.standard, &judged)
		}
	}
	for _, f := range late.hitches {
		s.Hitches = append(s.Hitches, s.standard.describe(s.standard.judge(f)))
	}
	slices.SortStableFunc(late.common, func(a, b CommonCause) int { return cmp.Compare(b.Lost, a.Lost) })
	s.causes = late.common[:min(len(late.common), keptCauses)]
	for _, name := range measure.CauseNames {
		if s.Stream.Loop != nil {
			s.LateFrames[name] += 0 // a recording has a key for every cause
		}
	}
}

func (l *lateFrames) addCause(s standard, f *judgedFrame) {
	key := causeKey{cause: f.cause, catchesUp: s.catchesUp(f)}
	if ruling := f.parts.Rare().Late; ruling != nil && !key.catchesUp {
		key.zone, key.function, key.state = ruling.Zone, measure.Enclosing(ruling.Stack.Function), ruling.Stack.State
	}
	place, seen := l.places[key]
	if !seen {
		place, l.places[key], l.common = len(l.common), len(l.common), append(l.common, CommonCause{})
	}
	c := &l.common[place]
	c.Frames, c.Lost = c.Frames+1, c.Lost+Milliseconds(f.lateBy)
	if Milliseconds(f.Length) > c.Worst.Time {
		c.Worst = s.describe(*f)
		if c.Why = cmp.Or(c.Worst.Why(), unknownCause); key.catchesUp {
			c.Why = catchingUp
		}
	}
}

// catchesUp reports a frame that was long only because it ran the ticks that the one before left owing.
// Those ran at twice real speed or more, so the function that was running is not to blame.
func (s standard) catchesUp(f *judgedFrame) bool {
	return f.Index > 0 && f.cause == measure.Update.String() && f.parts.Ticks > 1 && s.stream.Time(f.Index-1) >= 2*f.Length
}

// RepeatedCauses returns nil if no cause came twice, since the worst frames then say it all.
func (s *Summary) RepeatedCauses() []CommonCause {
	if !slices.ContainsFunc(s.causes, func(c CommonCause) bool { return c.Frames > 1 }) {
		return nil
	}
	return s.causes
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
