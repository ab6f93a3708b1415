package pace

import (
	"cmp"
	"time"

	"github.com/takt/takt/internal/engine"
)

// search finds a display's refreshes when nothing is known of them. It starts each frame at once, as plain
// vsync does. The swap queue then fills, and from there on each swap returns at a refresh.
//
// A swap that is only slow, as with vsync off and a software renderer, returns evenly too. To tell the two
// apart, the search starts every fourth frame a little late. A swap that waits for the screen absorbs the delay
// and still returns on a refresh. A slow swap passes the delay on.
type search struct {
	// patience is how long to put off a search. It grows while searches fail or follow one
	// another, so that a display that cannot be followed is seldom disturbed.
	patience  time.Duration
	testsFrom time.Duration // until then it is just plain vsync
	frames    int           // since then
	score     int           // rises with each sign that the display is holding the frames back
	gained    time.Duration // on frames at the claimed rate

	returned, wait time.Duration    // of the last swap
	spans          [2]time.Duration // from one swap's return to the next, newest first
	leastWork      time.Duration

	inWork workProbe
	probe  time.Duration // how long it wants the next frame delayed
}

const (
	delayEvery   = 4
	longestDelay = 3 * time.Millisecond // more could make the frame miss its refresh
	// From plausibleScore on, the display hears of the refreshes. By provenScore it has heard enough to know their period.
	plausibleScore, provenScore = 3, 8
	mostSearchFrames            = 96
	// mostGained is how many frames a search may gain with no sign of a display. Frames that take most
	// of a refresh need more to fill a queue, so a more patient search allows more.
	mostGained = 8

	leastPatience, mostPatience = 500 * time.Millisecond, time.Minute
)

func (s *search) begin(testsFrom, patience time.Duration) {
	*s = search{testsFrom: testsFrom, patience: patience, inWork: workProbe{period: s.inWork.period}}
}

// longerPatience returns the patience for the search that follows a failure.
func (s *search) longerPatience() time.Duration {
	return min(max(4*s.patience, leastPatience), mostPatience)
}

// putOff begins another search, after a spell of plain vsync.
func (s *search) putOff(now time.Duration) { s.begin(now+s.longerPatience(), s.longerPatience()) }

func (s *search) testsNext() bool { return s.frames%delayEvery == delayEvery-1 }

// delay returns how long the next frame is to start after the last swap returned.
func (s *search) delay() time.Duration {
	if !s.testsNext() || s.wait < waitedForScreen {
		return 0
	}
	return min(s.wait/2, longestDelay)
}

func (s *search) plan(o *engine.Outlook, interval, ready time.Duration) Plan {
	deadline := max(ready+s.delay()+s.probe, o.Stamp+shortestHostFrame)
	return Plan{Deadline: deadline, Stamp: deadline, Interval: interval, Kind: Searching}
}

// swapped takes a frame of the search. It reports whether frames are racing, with no display to hold them back.
func (s *search) swapped(f *flight, reporting bool) (racing bool) {
	span, work := f.end-f.start, f.workEnd-f.start
	if s.returned != 0 {
		span, work = f.end-s.returned, min(work, s.leastWork)
	}
	s.gained = max(s.gained+cmp.Or(s.inWork.period, f.plan.Interval)-span, 0)
	fast := s.gained > (mostGained+s.patience/(4*time.Second))*f.plan.Interval
	if s.probe > 0 {
		s.inWork.judge(s.probe, span, s.spans[0])
	}
	if s.testsNext() {
		s.test(span)
		racing = fast && s.score == 0 && !s.inWork.hopeful()
	}
	if racing || s.plausible() {
		s.inWork.period = 0
	}
	s.returned, s.wait, s.spans, s.leastWork = f.end, f.end-f.workEnd, [2]time.Duration{span, s.spans[0]}, work
	switch {
	case s.frames == mostSearchFrames:
		s.putOff(f.end)
	case f.end >= s.testsFrom:
		s.frames++
	case fast:
		s.testsFrom, s.gained = f.end, 0
	}
	// Most games never need a probe, so the first search has none.
	if s.probe = 0; s.testsNext() && s.patience > 0 && s.delay() == 0 && !reporting {
		s.probe = s.inWork.delay(s.wait, s.spans)
	}
	return racing
}

// test scores a frame that was delayed. It passes if the last three swaps returned whole refreshes apart.
func (s *search) test(span time.Duration) {
	refresh, tolerance := max(min(span, s.spans[0], s.spans[1]), 1), s.delay()/3
	passed := true
	for _, between := range [...]time.Duration{span, s.spans[0], s.spans[1]} {
		passed = passed && (between-between.Round(refresh)).Abs() < tolerance
	}
	if passed {
		s.score = min(s.score+1, provenScore)
	} else {
		s.score = max(s.score-1, 0)
	}
}

// shown takes a show time. A frame that was queued behind another is a sign even if no swap waits, as when the wait is in the draw.
func (s *search) shown(queued bool) {
	if queued {
		s.score = min(s.score+1, provenScore)
	}
}

func (s *search) plausible() bool { return s.score >= plausibleScore }

func (s *search) proven() bool { return s.score == provenScore && s.frames >= provenScore*delayEvery }
