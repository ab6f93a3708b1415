package pace

import (
	"math"
	"time"
)

// A swap puts a frame in a queue, and the screen takes one out at each refresh. A swap blocks only while the queue
// is full. So plain vsync keeps the queue full, and each frame in it adds a refresh of input lag. The cure is to
// skip refreshes until the queue is empty, and then to make exactly one frame for each refresh.
//
// But a swap into an empty queue never blocks, so it tells the pacer nothing. The grid may drift, and the window may
// move to another monitor. If the GPU finishes one frame late, every later frame waits an extra refresh.
//
// So now and then the pacer runs a check. It starts frames earlier and earlier, until the queue is full and two swaps
// in a row return on a refresh. Those two returns give the true phase of the grid. A full queue always holds the same
// number of frames, so the returns also show whether a frame has missed its refresh since the last check. The frames
// then go back to their late start. During a check the screen still gets a new frame at every refresh, and game time
// stays even. The cost is a longer lag for about a dozen frames.
//
// A game that reports its show times needs no such checks.
//
//	unmanaged ──▶ searching ──found──▶ checking ◀──▶ steady
//	               ▲ │   ▲                │            │
//	               │ ▼   └────── lost ────┴────────────┘
//	            backingOff

// queueState is what the pacer is doing about the swap queue.
type queueState uint8

const (
	unmanaged  queueState = iota // following the display, and leaving the queue alone
	searching                    // looking for the grid, with a full queue
	backingOff                   // pacing by timer, after a search in which no swap blocked
	checking                     // starting frames earlier, until the queue is full
	steady                       // making one frame for each refresh
)

// queue is the state machine that empties the swap queue and keeps it empty.
type queue struct {
	state  queueState
	search search
	period time.Duration // the period that the search found
	// depth is how many frames a full queue holds, or zero if that is not known. It is a count, typed as a Duration for
	// multiplying.
	depth time.Duration
	// measuringDepth is set from the end of a search until the first check. Meanwhile depth is a high guess. The pacer
	// skips that many refreshes, which surely empties the queue, and the check counts the frames that fill it again.
	measuringDepth bool
	// free is the first refresh that no earlier frame will take, as far as is known.
	free time.Duration

	// since is when the last search ended. lastUpset is when checkOften was last called. checkAt is when the next check is
	// due.
	since, lastUpset, checkAt time.Duration
	// searchingSince is when the pacer began to look for the grid. A search that fails does not reset it.
	searchingSince time.Duration
	// misfits rises with each refresh that does not fit the grid, and falls with each that does.
	misfits int

	returned   time.Duration // when the last swap returned
	waited     bool          // whether that swap may have blocked
	sinceCheck checkResult   // the frames since the last check
}

// checkResult is what a check has found out about the frames since the check before.
type checkResult struct {
	frames     int
	leastSlack time.Duration // of any of those frames
	missed     bool          // one of them missed its refresh
	spanError  time.Duration // the time between the check's last two swaps, minus a period
}

const (
	// mostDepth is the deepest queue that can be emptied.
	mostDepth = 4
	// The time to the next check is the time since lastUpset, within these limits. So the gaps double while all is well.
	soonestCheck, latestCheck = 500 * time.Millisecond, 10 * time.Second
	// At mostMisfits the grid counts as lost.
	mostMisfits = 16
	// A time is on the grid if it is within 1/toleranceParts of a period of a refresh.
	toleranceParts = 12
	// A period that has changed by more than 1/mostDrift belongs to another monitor or mode.
	mostDrift = 100
)

func nearGrid(sinceRefresh, period time.Duration) bool {
	return (sinceRefresh - sinceRefresh.Round(period)).Abs() < period/toleranceParts
}

func drifted(period, from time.Duration) bool { return (period - from).Abs() > period/mostDrift }

// extrapolates reports whether to keep the grid however old its last refresh is. Between two checks the swaps show no
// refreshes, so an old grid is normal.
func (q *queue) extrapolates(s *screen, now time.Duration) bool {
	return (q.state == checking || q.state == steady) && !s.reporting(now)
}

// review makes the changes of state that depend on the time or on the display. It runs before each plan.
func (q *queue) review(s *screen, onGrid bool, period, interval, now time.Duration) {
	reporting := s.reporting(now)
	if q.state != searching && !q.measuringDepth {
		q.searchingSince = now
	}
	switch q.state {
	case unmanaged:
		if q.period == 0 || interval == period {
			q.searchAgain(now, 0)
		}
	case backingOff:
		if now-q.since >= q.search.nextBackoff() {
			q.searchAgain(now, q.search.nextBackoff())
		}
	case checking, steady:
		switch {
		case interval != period && onGrid: // frames that skip refreshes leave the queue empty by themselves
			q.state, q.depth, q.measuringDepth = unmanaged, 0, false
		case !onGrid || drifted(period, q.period) || q.depth == 0 && !reporting:
			q.lost(now)
		case reporting && q.depth > 0:
			q.state, q.depth, q.measuringDepth = steady, 0, false
		case now >= q.checkAt:
			q.state = checking
		}
	case searching:
	}
}

func (q *queue) searchAgain(now, backoff time.Duration) {
	q.state, q.measuringDepth = searching, false
	q.search.begin(now, backoff)
}

// lost starts a search because the refreshes no longer fit the grid. If the grid was found only a moment ago, the
// search backs off, so that a display which cannot be followed is seldom disturbed.
func (q *queue) lost(now time.Duration) {
	if now-q.since < latestCheck {
		q.state, q.measuringDepth = searching, false
		q.search.retryLater(now)
	} else {
		q.searchAgain(now, 0)
	}
}

// found ends a search. At is a refresh that has just made room in the full queue.
func (q *queue) found(at, period time.Duration) {
	guess := time.Duration(mostDepth)
	if q.depth > 0 { // stay near the last depth, since each frame by which the guess is too high costs a missed refresh
		guess = min(q.depth+1, mostDepth)
	}
	*q = queue{
		state: checking, search: q.search, period: period, depth: guess, measuringDepth: true,
		free: at + guess*period, since: at, searchingSince: q.searchingSince,
	}
	q.checkOften(at)
}

// checkSoon brings the next check forward, and leaves the later ones alone.
func (q *queue) checkSoon(now time.Duration) { q.checkAt = min(q.checkAt, now+soonestCheck) }

// checkOften goes back to the shortest gap between checks.
func (q *queue) checkOften(now time.Duration) { q.lastUpset, q.checkAt = now, now+soonestCheck }

func (q *queue) endCheck(now time.Duration) {
	q.state, q.checkAt = steady, now+min(max(now-q.lastUpset, soonestCheck), latestCheck)
	q.sinceCheck = checkResult{leastSlack: math.MaxInt64}
}

// launch notes that a frame has started. If the display did not pace the frame, the pacer has lost count of the queue
// and must search again.
func (q *queue) launch(f *flight, paced bool) {
	switch {
	case q.state == unmanaged:
	case !paced:
		q.searchAgain(f.start, 0)
		q.searchingSince = f.start
	case q.state == checking && q.depth == 0:
		// With show times, the only question is whether the window is now on a faster display. One early frame answers it,
		// since only a faster display could show that frame before its target.
		f.early = true
		q.endCheck(f.start)
	case q.state == checking && f.plan.Target-f.start > (mostDepth+2)*f.period:
		q.lost(f.start) // the queue never fills, so vsync is off or the display is faster
	}
}

// swapped learns from a frame on the grid whose swap has returned. A frame that may have missed its refresh brings on a
// check at once. If this swap ends a check, swapped returns the check's result.
func (q *queue) swapped(f *flight, slack time.Duration, mayHaveMissed bool) (result checkResult, checked bool) {
	waited := f.end-f.workEnd >= waitedForScreen/2
	span, bothWaited := f.end-q.returned, waited && q.waited
	q.returned, q.waited = f.end, waited
	q.sinceCheck.frames, q.sinceCheck.leastSlack = q.sinceCheck.frames+1, min(q.sinceCheck.leastSlack, slack)
	if q.state == steady && mayHaveMissed {
		q.checkAt = f.end
	}
	// While the queue is filling, swaps return sooner than a refresh apart.
	if q.state != checking || !bothWaited || span < f.period-f.tolerance() {
		return checkResult{}, false
	}
	if !q.fits(f, f.end, span) {
		return checkResult{}, false
	}
	inQueue := f.framesInQueue()
	result = q.sinceCheck
	result.spanError = span - f.period
	switch {
	case q.measuringDepth:
		q.depth, q.measuringDepth, result.frames = min(max(inQueue, 1), q.depth), false, 0
	case inQueue < q.depth: // the queue filled sooner than it should have, so an old frame was still waiting
		result.missed = true
	case result.leastSlack < f.period: // no frame can have been shown before its target, so any extra frames mean a deeper queue
		q.depth = min(inQueue, mostDepth)
	}
	q.free, q.misfits = max(q.free, f.end+q.depth*f.period), 0
	q.endCheck(f.end)
	return result, true
}

// shown learns from a frame's show time, and reports whether that time fits the grid. Span is the mean time from one
// show to the next since the last report.
func (q *queue) shown(f *flight, span time.Duration, overloaded bool) bool {
	switch {
	case f.plan.Kind != OnVblank: // one of the last frames of a search
		return nearGrid(span, q.period)
	case f.early && f.shownAt < f.plan.Target-f.period/4:
		q.lost(f.shownAt)
		return false
	case overloaded:
		span = f.period
	}
	return q.fits(f, f.shownAt, span)
}

// fits reports whether the refresh at this time is on the grid, and span is one period. Too many misfits start a
// search.
func (q *queue) fits(f *flight, at, span time.Duration) bool {
	if f.onGrid(at) && (span-f.period).Abs() < f.tolerance() {
		q.misfits = max(q.misfits-1, 0)
		return true
	}
	if q.misfits++; !f.onGrid(at) { // a time off the grid counts double, since a wrong span may be only a missed refresh
		q.misfits++
	}
	if q.misfits >= mostMisfits {
		q.lost(at)
	}
	return false
}
