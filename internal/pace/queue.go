package pace

import (
	"math"
	"time"
)

// A swap puts a frame in a queue, and the screen takes one out at each refresh. A swap waits only while the
// queue is full, so plain vsync keeps it full, and each frame in it is a refresh of lag. The cure is to leave out
// refreshes until the queue is empty, and then to make exactly one frame for each.
//
// But swaps into an empty queue never wait, so they tell nothing. The grid may drift, the window may move to another
// monitor, and a frame that the GPU finishes late makes every later frame wait a refresh, all unseen.
//
// So now and then the pacer checks. It starts frames earlier and earlier, until the queue is full and two swaps in a
// row return on a refresh. Those give the true phase. They also give the number of frames in the queue, since
// a full queue always holds the same number, and so they show whether any frame has missed its refresh. The frames
// then go back to their late start. The screen gets a new frame at every refresh meanwhile, and game time stays
// even, so a check costs only a longer lag for a dozen frames.
//
// A game that reports its show times needs no such checks.

// queueState is what the pacer is doing about the swap queue.
type queueState uint8

const (
	unmanaged queueState = iota // the pacer only follows its display
	searching                   // for the grid, with a full queue
	resting                     // after a search that found none
	checking
	holding // one frame for each refresh
)

// queue manages the swap queue.
type queue struct {
	state  queueState
	search search
	period time.Duration // that the search found
	// depth is how many frames the queue holds when it is full, or zero if that is not known. While it is being
	// gauged it is a generous guess: the queue is emptied by that guess, and a check then counts the frames that fill it.
	depth   time.Duration
	gauging bool
	// free is the first refresh that no earlier frame will take, as far as is known.
	free time.Duration

	// The times of the last change of state, the last surprise, and the next check.
	since, surprised, checkAt time.Duration
	// soughtSince is when the pacer began to look for the grid, through any searches that have failed since.
	soughtSince time.Duration
	// strays rises with each refresh that does not fit the grid.
	strays int

	returned time.Duration // the last swap
	waited   bool          // and whether it may have waited
	spell    verdict       // since the last check
}

// verdict is what a check says of the frames since the check before.
type verdict struct {
	frames     int
	leastSlack time.Duration // from the end of a frame's work to its target
	missed     bool
	spanError  time.Duration
}

const (
	// mostDepth is the deepest queue that can be emptied.
	mostDepth = 4
	// The time to the next check is the time since the last surprise, within these limits.
	soonestCheck, latestCheck = 500 * time.Millisecond, 10 * time.Second
	mostStrays                = 16
	// A time is on the grid if it is within this part of a period.
	toleranceParts = 12
	// mostDrift is the part of its period by which the grid may change without being another's.
	mostDrift = 100
)

func nearGrid(sinceRefresh, period time.Duration) bool {
	return (sinceRefresh - sinceRefresh.Round(period)).Abs() < period/toleranceParts
}

func drifted(period, from time.Duration) bool { return (period - from).Abs() > period/mostDrift }

// extrapolates reports whether the grid stands until the next check, however old the display's last refresh is.
func (q *queue) extrapolates(s *screen, now time.Duration) bool {
	return (q.state == checking || q.state == holding) && !s.reporting(now)
}

// review comes before each plan, and makes the changes of state that depend on the time or on the display.
func (q *queue) review(s *screen, onGrid bool, period, interval, now time.Duration) {
	reporting := s.reporting(now)
	if q.state != searching && !q.gauging {
		q.soughtSince = now
	}
	switch q.state {
	case unmanaged:
		if q.period == 0 || interval == period {
			q.searchAgain(now, 0)
		}
	case resting:
		if now-q.since >= q.search.longerPatience() {
			q.searchAgain(now, q.search.longerPatience())
		}
	case checking, holding:
		switch {
		case interval != period && onGrid: // frames that skip refreshes leave the queue empty by themselves
			q.state, q.depth, q.gauging = unmanaged, 0, false
		case !onGrid || drifted(period, q.period) || q.depth == 0 && !reporting:
			q.lost(now)
		case reporting && q.depth > 0:
			q.state, q.depth, q.gauging = holding, 0, false
		case now >= q.checkAt:
			q.state = checking
		}
	case searching:
	}
}

func (q *queue) searchAgain(now, patience time.Duration) {
	q.state, q.gauging = searching, false
	q.search.begin(now, patience)
}

// lost starts a search because the refreshes no longer fit the grid.
func (q *queue) lost(now time.Duration) {
	if now-q.since < latestCheck {
		q.state, q.gauging = searching, false
		q.search.putOff(now)
	} else {
		q.searchAgain(now, 0)
	}
}

// found ends a search at a refresh that has just made room in the full queue.
func (q *queue) found(at, period time.Duration) {
	guess := time.Duration(mostDepth)
	if q.depth > 0 { // each frame by which the guess is too deep costs a missed refresh
		guess = min(q.depth+1, mostDepth)
	}
	*q = queue{
		state: checking, search: q.search, period: period, depth: guess, gauging: true,
		free: at + guess*period, since: at, soughtSince: q.soughtSince,
	}
	q.unsettle(at)
}

func (q *queue) checkSoon(now time.Duration) { q.checkAt = min(q.checkAt, now+soonestCheck) }

// unsettle brings the next checks sooner.
func (q *queue) unsettle(now time.Duration) { q.surprised, q.checkAt = now, now+soonestCheck }

func (q *queue) endCheck(now time.Duration) {
	q.state, q.checkAt = holding, now+min(max(now-q.surprised, soonestCheck), latestCheck)
	q.spell = verdict{leastSlack: math.MaxInt64}
}

// launch notes that a frame has started. While the display does not pace the frames, the queue goes out of sight.
func (q *queue) launch(f *flight, paced bool) {
	switch {
	case q.state == unmanaged:
	case !paced:
		q.searchAgain(f.start, 0)
		q.soughtSince = f.start
	case q.state == checking && q.depth == 0:
		// With show times, one early frame is check enough. Only a faster display would show it sooner.
		f.early = true
		q.endCheck(f.start)
	case q.state == checking && f.plan.Target-f.start > (mostDepth+2)*f.period:
		q.lost(f.start) // vsync is off, or the display is faster
	}
}

// swapped takes a frame on the grid whose swap has returned. A doubtful frame may have missed its refresh.
// If the swap ends a check, it returns the verdict on the frames since the last.
func (q *queue) swapped(f *flight, slack time.Duration, doubtful bool) (spell verdict, checked bool) {
	waited := f.end-f.workEnd >= waitedForScreen/2
	span, bothWaited := f.end-q.returned, waited && q.waited
	q.returned, q.waited = f.end, waited
	q.spell.frames, q.spell.leastSlack = q.spell.frames+1, min(q.spell.leastSlack, slack)
	if q.state == holding && doubtful {
		q.checkAt = f.end
	}
	// While the queue is filling, swaps return sooner than a refresh apart.
	if q.state != checking || !bothWaited || span < f.period-f.tolerance() {
		return verdict{}, false
	}
	if !q.fits(f, f.end, span) {
		return verdict{}, false
	}
	inQueue := f.framesInQueue()
	spell = q.spell
	spell.spanError = span - f.period
	switch {
	case q.gauging:
		q.depth, q.gauging, spell.frames = min(max(inQueue, 1), q.depth), false, 0
	case inQueue < q.depth:
		spell.missed = true
	case spell.leastSlack < f.period: // no frame can have been shown before its target, so any extra frames mean a deeper queue
		q.depth = min(inQueue, mostDepth)
	}
	q.free, q.strays = max(q.free, f.end+q.depth*f.period), 0
	q.endCheck(f.end)
	return spell, true
}

// shown takes a show time, and the time that each frame has taken since the last. It reports whether they fit the grid.
func (q *queue) shown(f *flight, span time.Duration, overloaded bool) bool {
	switch {
	case f.plan.Kind != OnVblank: // the last of a search
		return nearGrid(span, q.period)
	case f.early && f.shownAt < f.plan.Target-f.period/4:
		q.lost(f.shownAt)
		return false
	case overloaded:
		span = f.period
	}
	return q.fits(f, f.shownAt, span)
}

// fits reports whether a refresh is on the grid, and one period after the last. Too many that are not start a search.
func (q *queue) fits(f *flight, at, span time.Duration) bool {
	if f.onGrid(at) && (span-f.period).Abs() < f.tolerance() {
		q.strays = max(q.strays-1, 0)
		return true
	}
	if q.strays++; !f.onGrid(at) { // a missed refresh is the weaker sign
		q.strays++
	}
	if q.strays >= mostStrays {
		q.lost(at)
	}
	return false
}
