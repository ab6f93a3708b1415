package pace

import "time"

// This file has what vblankPacer learns from each frame's work, swap and show time.

// ended learns from a frame that was planned on the grid, and whose swap has returned.
func (v *vblankPacer) ended(f *flight, s *screen, t *Timing) {
	q, reporting := &v.queue, s.reporting(t.End)
	waited := f.end-f.workEnd >= waitedForScreen
	// A swap has a cost of its own, which the lead must cover. In a queue deeper than one, that cost can be told from a
	// wait for the screen, because only a wait ends on a refresh.
	blocked := waited && f.onGrid(f.end-f.tolerance()*3/4)
	busyUntil := f.workEnd
	if q.depth > 1 && q.state == steady && !blocked {
		busyUntil = f.end
	}
	slack := f.plan.Target - busyUntil
	wokeLate := max(t.Start-max(f.plan.Deadline, s.flight(f.index-1).end), 0)
	v.late.work.add(wokeLate+busyUntil-t.Start, t.Work, f.plan.Interval, v.longestLead(s, f.plan.Interval, t.End))
	// The frame cannot be shown before its work ends, and the next frame comes a refresh later at the earliest.
	q.free = max(f.plan.Target, v.stillUsable(f.plan.Target, 0, f.workEnd)) + f.period

	// A swap into a queue of one blocks until its frame is shown, so its return is a show time.
	if waited && !reporting && q.depth <= 1 && !q.measuringDepth {
		v.judge(f, s, f.end, false)
	}
	if !reporting && !v.late.work.overloaded() {
		mayHaveMissed := !f.onGrid(f.end)
		if q.depth > 1 {
			// On the way out of a check, a swap's own cost may end on any refresh and look like a wait. To check
			// again for that would keep the queue full for good, and the frames have only just been counted.
			filledTooSoon := blocked && f.framesInQueue() < q.depth && !v.earlyForCheck
			mayHaveMissed = filledTooSoon || v.late.reserve.tooShort(slack)
		}
		if result, checked := q.swapped(f, slack, mayHaveMissed); checked {
			v.AddSwap(f.end-f.period-result.spanError, f.end)
			v.judgeCheck(f, s, result)
		}
	}
	if v.AutoDivisor {
		v.auto.add(&f.plan, t, v.period)
	}
}

// judge tells the reserve whether a frame was shown at its target. Queued is set if the frame may have waited behind
// others.
func (v *vblankPacer) judge(f *flight, s *screen, shownAt time.Duration, queued bool) {
	r, late := &v.late.reserve, shownAt-f.plan.Target
	// One frame that is several refreshes late is a hitch, which no reserve would have covered.
	hitch := late > f.period*3/2 && r.framesSinceMiss > inARow
	switch {
	case late < f.period/2:
		r.made(f.plan.Interval)
	case queued: // the reserve is not to blame, and its excess may be what keeps the queue full
		r.fall()
	case hitch:
		r.framesSinceMiss = 0
	case f.rises == r.rises: // a frame that was planned before the last rise says nothing of the new reserve
		r.missed(min(f.plan.Target-f.workEnd, f.reserve), f.period, v.longestLead(s, f.plan.Interval, shownAt))
	}
}

// judgeCheck tells the reserve whether the frames since the last check were shown at their targets. A check cannot tell
// which frame missed, so it blames the frame with the least slack.
func (v *vblankPacer) judgeCheck(f *flight, s *screen, result checkResult) {
	r := &v.late.reserve
	switch {
	case v.queue.depth == 1: // each frame has been judged by its own swap
	case !result.missed:
		for range result.frames {
			r.made(f.plan.Interval)
		}
	case !r.tooShort(result.leastSlack): // otherwise the frame's long work explains the miss
		r.missed(min(result.leastSlack, r.length()), f.period, v.longestLead(s, f.plan.Interval, f.end))
	}
	if r.excess > 0 && v.queue.depth > 1 { // the reserve is falling, and may soon be too short
		v.queue.checkOften(f.end)
	}
}

// shown learns from a show time. Previous is the frame that was reported before this one.
//
// With vsync off, or with variable refresh, a frame is shown as soon as it is ready. Its show time is then an echo: it
// only repeats the loop's own schedule. A loop that followed a grid fitted to echoes would chase itself. So the display
// gets a show time only if the frame had to wait for the screen, or if the time confirms the grid.
func (v *vblankPacer) shown(f, previous *flight) {
	if v.AddTime == nil {
		return
	}
	span := (f.shownAt - previous.shownAt) / time.Duration(f.index-previous.index)
	queued := f.workEnd < f.shownAt-span
	switch q := &v.queue; q.state {
	case searching:
		q.search.shown(queued)
		v.searched(f.shownAt-span, f.shownAt)
	case backingOff:
	case checking, steady:
		if q.shown(f, span, v.late.work.overloaded()) {
			v.AddSwap(f.shownAt-span, f.shownAt)
		}
	case unmanaged:
		held := queued || f.end-f.workEnd >= waitedForScreen && f.end > f.shownAt-waitedForScreen
		if f.plan.Kind == OnVblank && (held || v.provenPeriod == 0) {
			v.provenPeriod = v.claimedPeriod
		}
		if held || v.confirms(f, previous, span) {
			v.AddTime(f.shownAt)
		}
	}
}

// confirms reports whether to give the display the show time of a frame that did not wait for the screen.
func (v *vblankPacer) confirms(f, previous *flight, span time.Duration) bool {
	switch {
	case v.provenPeriod != 0 && drifted(v.claimedPeriod, v.provenPeriod): // echoes near the grid have dragged it from the proven period
		return false
	case f.plan.Kind == OnVblank:
		return f.onGrid(f.shownAt)
	}
	// An echo comes a fixed time after each frame's work ends. A real refresh does not.
	return ((f.shownAt - f.workEnd) - (previous.shownAt - previous.workEnd)).Abs() > span/25
}

// searchEnded learns from a frame of a search, whose swap has returned. While the game reports show times, the swaps
// are not passed to the display. A swap returns a little after its refresh, and a mix of the two would give a false
// rate.
func (v *vblankPacer) searchEnded(f *flight, s *screen) {
	switch q := &v.queue; {
	case q.state != searching:
	case q.search.swapped(f, s.reporting(f.end)):
		q.state, q.since = backingOff, f.end
	case !s.reporting(f.end) && f.end-f.workEnd >= waitedForScreen/2:
		v.searched(f.end-q.search.spans[0], f.end)
	}
}

// searched passes two refreshes in a row to the display, and ends the search once the display's grid fits them.
func (v *vblankPacer) searched(previous, at time.Duration) {
	q := &v.queue
	if !q.search.plausible() {
		return
	}
	v.AddSwap(previous, at)
	refreshedAt, period, ok := v.askDisplay(at)
	if ok && q.search.proven() && nearGrid(at-refreshedAt, period) && (at-previous-period).Abs() < period/toleranceParts {
		v.provenPeriod = period
		q.found(at, period)
	}
}
