package pace

import "time"

// This file has what the vblank pacer learns from each frame: from its work, from its swap, and from its show time.

// ended learns from a frame that was planned on the grid, and whose swap has returned.
func (v *vblankPacer) ended(f *flight, s *screen, t *Timing) {
	q, reporting := &v.queue, s.reporting(t.End)
	waited := f.end-f.workEnd >= waitedForScreen
	// Only in a deep queue can a swap's own cost be told from a wait, which would end on a refresh.
	blocked := waited && f.onGrid(f.end-f.tolerance()*3/4)
	busyUntil := f.workEnd
	if q.depth > 1 && q.state == holding && !blocked {
		busyUntil = f.end
	}
	slack := f.plan.Target - busyUntil
	wokeLate := max(t.Start-max(f.plan.Deadline, s.flight(f.index-1).end), 0)
	v.late.work.add(wokeLate+busyUntil-t.Start, t.Work, f.plan.Interval, v.longestLead(s, f.plan.Interval, t.End))
	// The frame cannot be shown before it is ready, nor can the next be shown before it.
	q.free = max(f.plan.Target, v.stillUsable(f.plan.Target, 0, f.workEnd)) + f.period

	// A swap into a queue of one waits until its frame is shown.
	if waited && !reporting && q.depth <= 1 && !q.gauging {
		v.judge(f, s, f.end, false)
	}
	if !reporting && !v.late.work.overloaded() {
		doubtful := !f.onGrid(f.end)
		if q.depth > 1 {
			doubtful = blocked && f.framesInQueue() < q.depth || v.late.reserve.tooShort(slack)
		}
		if verdict, checked := q.swapped(f, slack, doubtful); checked {
			v.AddSwap(f.end-f.period-verdict.spanError, f.end)
			v.judgeSpell(f, s, verdict)
		}
	}
	if v.AutoDivisor {
		v.auto.add(&f.plan, t, v.period)
	}
}

// judge tells the reserve whether a frame made its refresh. It may have been queued behind others.
func (v *vblankPacer) judge(f *flight, s *screen, shownAt time.Duration, queued bool) {
	r, late := &v.late.reserve, shownAt-f.plan.Target
	// One frame that is several refreshes late is a hitch, which no reserve would have covered.
	hitch := late > f.period*3/2 && r.calm > inARow
	switch {
	case late < f.period/2:
		r.made(f.plan.Interval)
	case queued: // it says nothing of the reserve, and a full queue may last until the excess is gone
		r.fall()
	case hitch:
		r.calm = 0
	case f.rises == r.rises: // or it was planned before the last rise
		r.missed(min(f.plan.Target-f.workEnd, f.reserve), f.period, v.longestLead(s, f.plan.Interval, shownAt))
	}
}

// judgeSpell tells the reserve how the frames since the last check of a deep queue have fared. A check
// cannot tell which of them missed, so a miss is put down to the one with the least slack.
func (v *vblankPacer) judgeSpell(f *flight, s *screen, spell verdict) {
	r := &v.late.reserve
	switch {
	case v.queue.depth == 1: // each frame has been judged by its own swap
	case !spell.missed:
		for range spell.frames {
			r.made(f.plan.Interval)
		}
	case !r.tooShort(spell.leastSlack): // or the frame's own work explains the miss
		r.missed(min(spell.leastSlack, r.length()), f.period, v.longestLead(s, f.plan.Interval, f.end))
	}
	if r.excess > 0 && v.queue.depth > 1 { // the reserve is falling, and may soon be too short
		v.queue.unsettle(f.end)
	}
}

// shown learns from a show time. Previous is the frame that was reported before.
//
// With vsync off, or on a display with variable refresh, a frame is shown as soon as it is ready. Its show
// time then only echoes the loop's own schedule, and a loop that followed a grid of echoes would chase itself.
// So the display hears of a show time only if the frame was held back, or the time confirms the grid.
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
	case resting:
	case checking, holding:
		if q.shown(f, span, v.late.work.overloaded()) {
			v.AddSwap(f.shownAt-span, f.shownAt)
		}
	case unmanaged:
		held := queued || f.end-f.workEnd >= waitedForScreen && f.end > f.shownAt-waitedForScreen
		if f.plan.Kind == OnVblank && (held || v.trueTo == 0) {
			v.trueTo = v.claimed
		}
		if held || v.confirms(f, previous, span) {
			v.AddTime(f.shownAt)
		}
	}
}

// confirms reports whether the show time of a frame that was not held back is worth hearing all the same.
func (v *vblankPacer) confirms(f, previous *flight, span time.Duration) bool {
	switch {
	case v.trueTo != 0 && drifted(v.claimed, v.trueTo): // echoes near the grid have been pulling it along
		return false
	case f.plan.Kind == OnVblank:
		return f.onGrid(f.shownAt)
	}
	// An echo comes the same time after each frame's work, and a refresh does not.
	return ((f.shownAt - f.workEnd) - (previous.shownAt - previous.workEnd)).Abs() > span/25
}

// searchEnded learns from a frame of a search, whose swap has returned. A swap returns at
// another phase than a report gives, and a display that heard of both would find a false rate.
func (v *vblankPacer) searchEnded(f *flight, s *screen) {
	switch q := &v.queue; {
	case q.state != searching:
	case q.search.swapped(f, s.reporting(f.end)):
		q.state, q.since = resting, f.end
	case !s.reporting(f.end) && f.end-f.workEnd >= waitedForScreen/2:
		v.searched(f.end-q.search.spans[0], f.end)
	}
}

// searched takes two refreshes in a row that a search has seen. The search ends once the display has fitted a grid to them.
func (v *vblankPacer) searched(previous, at time.Duration) {
	q := &v.queue
	if !q.search.plausible() {
		return
	}
	v.AddSwap(previous, at)
	refreshedAt, period, ok := v.askDisplay(at)
	if ok && q.search.proven() && nearGrid(at-refreshedAt, period) && (at-previous-period).Abs() < period/toleranceParts {
		v.trueTo = period
		q.found(at, period)
	}
}
