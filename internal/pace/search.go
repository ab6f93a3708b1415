package pace

import (
	"cmp"
	"time"

	"github.com/takt/takt/internal/engine"
)

// search finds a display's refreshes when nothing is known of them. It starts each frame at once, as plain vsync does.
// The swap queue then fills, and from there on each swap returns at a refresh.
//
// Even returns do not prove that there is a display: with vsync off, a software renderer's slow swap returns evenly
// too. So every fourth frame is a test, which starts a little late. A swap that waits for the screen absorbs the delay,
// and still returns on a refresh. A swap that is only slow returns later by the delay.
type search struct {
	// backoff is how long this search waited before it began. It grows while searches fail or follow one another, so that
	// a display which cannot be followed is seldom disturbed.
	backoff   time.Duration
	testsFrom time.Duration // when the tests begin; until then the frames run as under plain vsync
	frames    int           // since testsFrom
	score     int           // rises with each sign that frames wait for the screen
	gained    time.Duration // how far the frames have run ahead of the claimed rate

	returned, wait time.Duration    // when the last swap returned, and how long it took
	spans          [2]time.Duration // from one swap's return to the next, newest first
	leastWork      time.Duration    // the shortest work of any frame in this search

	inWork workProbe
	probe  time.Duration // how long inWork wants the next frame delayed
}

const (
	delayEvery   = 4
	longestDelay = 3 * time.Millisecond // more could make the frame miss its refresh
	// From plausibleScore on, swaps are passed to the display as refreshes. By provenScore the display has had enough of
	// them to know the period.
	plausibleScore, provenScore = 3, 8
	mostSearchFrames            = 96
	// mostGained is how many frames a search may run ahead of the claimed rate before it concludes that vsync is off.
	// Frames that take most of a refresh fill a queue slowly, so a search with a longer backoff allows more.
	mostGained = 8

	leastBackoff, mostBackoff = 500 * time.Millisecond, time.Minute
)

func (s *search) begin(testsFrom, backoff time.Duration) {
	*s = search{testsFrom: testsFrom, backoff: backoff, inWork: workProbe{period: s.inWork.period}}
}

// nextBackoff returns the backoff for the search that follows a failure.
func (s *search) nextBackoff() time.Duration {
	return min(max(4*s.backoff, leastBackoff), mostBackoff)
}

// retryLater begins another search, whose tests start after a backoff.
func (s *search) retryLater(now time.Duration) { s.begin(now+s.nextBackoff(), s.nextBackoff()) }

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

// swapped learns from a frame of the search. It reports whether the frames are racing: they run well ahead of the
// claimed rate, and nothing suggests that they wait for a screen.
func (s *search) swapped(f *flight, reporting bool) (racing bool) {
	span, work := f.end-f.start, f.workEnd-f.start
	if s.returned != 0 {
		span, work = f.end-s.returned, min(work, s.leastWork)
	}
	s.gained = max(s.gained+cmp.Or(s.inWork.period, f.plan.Interval)-span, 0)
	fast := s.gained > (mostGained+s.backoff/(4*time.Second))*f.plan.Interval
	if s.probe > 0 {
		s.inWork.judge(s.probe, span, s.spans[0])
	}
	if s.testsNext() {
		s.test(span)
		racing = fast && s.score == 0 && !s.inWork.suggestsWait()
	}
	if racing || s.plausible() {
		s.inWork.period = 0
	}
	s.returned, s.wait, s.spans, s.leastWork = f.end, f.end-f.workEnd, [2]time.Duration{span, s.spans[0]}, work
	switch {
	case s.frames == mostSearchFrames:
		s.retryLater(f.end)
	case f.end >= s.testsFrom:
		s.frames++
	case fast:
		s.testsFrom, s.gained = f.end, 0
	}
	// Most games never need a probe, so the first search has none.
	if s.probe = 0; s.testsNext() && s.backoff > 0 && s.delay() == 0 && !reporting {
		s.probe = s.inWork.delay(s.wait, s.spans)
	}
	return racing
}

// test scores a frame that was delayed. The frame passes if the last three spans between swaps are whole numbers of
// refreshes.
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

// shown learns from a show time. A frame that was queued behind another has waited for the screen, even if its swap did
// not block. Some drivers block in the draw and not in the swap.
func (s *search) shown(queued bool) {
	if queued {
		s.score = min(s.score+1, provenScore)
	}
}

func (s *search) plausible() bool { return s.score >= plausibleScore }

func (s *search) proven() bool { return s.score == provenScore && s.frames >= provenScore*delayEvery }
