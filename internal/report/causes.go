package report

import (
	"cmp"
	"slices"

	"github.com/takt/takt/internal/verdict"
)

// commonCause is the late frames that share a cause, a zone and a function.
type commonCause struct {
	Why     string // safe to print
	Frames  int
	Longest figure
}

// commonCauses shows what a list of the worst frames hides: a small hitch that comes often.
// It returns the most frequent first.
func (s standard) commonCauses() []commonCause {
	const kept = 8
	if s.stream.Loop == nil {
		return nil
	}
	var causes []commonCause
	places := map[string]int{}
	for f := range s.stream.Frames() {
		if s.cause(f) == "" {
			continue
		}
		why := cmp.Or(s.describe(f).Why(), unknownCause)
		if _, seen := places[why]; !seen {
			places[why], causes = len(causes), append(causes, commonCause{Why: why})
		}
		c := &causes[places[why]]
		c.Frames, c.Longest = c.Frames+1, max(c.Longest, ms(f.Length))
	}
	slices.SortStableFunc(causes, func(a, b commonCause) int {
		return cmp.Or(cmp.Compare(b.Frames, a.Frames), cmp.Compare(b.Longest, a.Longest))
	})
	return causes[:min(len(causes), kept)]
}

// repeatedCauses returns nil if no cause came twice, since the worst frames then say it all.
func (s *summary) repeatedCauses() []commonCause {
	if len(s.causes) == 0 || s.causes[0].Frames == 1 {
		return nil
	}
	return s.causes
}

type advice struct{ Cause, Text string }

// adviceFor explains each cause that some frame was late by.
func adviceFor(streams []*summary) (all []advice) {
	for cause, name := range verdict.Names {
		if slices.ContainsFunc(streams, func(s *summary) bool { return s.LateFrames[name] > 0 }) {
			all = append(all, advice{name, verdict.Advice[cause]})
		}
	}
	return all
}
