package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Vblank is takt.VblankConfig.
type Vblank struct {
	// Refresh asks the display for a point of its grid, and its period. With no grid, the period may be a claim.
	Refresh                func(now time.Duration) (at, period time.Duration, ok bool)
	Divisor                int
	Offset                 time.Duration
	LateStart, AutoDivisor bool
	VariableRefresh        engine.Rate
}

// MaxDivisor is the most refreshes that a frame can be given.
const MaxDivisor = 16

// vblankPacer plans frames on a display's grid.
type vblankPacer struct {
	Vblank
	timeout time.Duration // a preset's, in place of staleAfter
	period  time.Duration // of the display, in the latest plan

	// stampsStarts is a preset's rule. A frame that starts late is then stamped late too, so the next is planned from lastSlot.
	stampsStarts bool
	lastSlot     time.Duration

	claimed   time.Duration // the period that the system claims; zero if none
	searching time.Duration // for how long frames have gone by timer

	// queued is how many refreshes a frame is to wait in the swap chain, because its lead is longer
	// than its interval. It rises only in place of a skipped refresh, so stamps stay even.
	queued   time.Duration
	sleptFor time.Duration // the deadline of the latest plan for the next frame, or zero
	late     lateStart
	auto     autoDivisor
}

const (
	// staleAfter is how long the grid is trusted without a refresh to confirm it.
	staleAfter = 75 * time.Millisecond
	// probeFor is long enough to fill a swap chain of three.
	probeFor   = 3 * time.Second
	mostQueued = 3
	// waitedForScreen is the shortest swap that is taken to have waited.
	waitedForScreen = time.Millisecond
)

func (v *vblankPacer) variable() bool { return v.VariableRefresh.Valid() }

// timerRate returns the rate to pace by when there is no grid.
func (v *vblankPacer) timerRate(o *engine.Outlook) engine.Rate {
	if !v.variable() {
		return v.probeRate(o)
	}
	// At the very top of its range a display falls back to vsync, and queues frames.
	top := engine.Every(min(v.VariableRefresh.Interval()*100/97, engine.MaxSeconds*time.Second))
	if o.ChosenRate.Interval() > top.Interval() {
		return o.ChosenRate
	}
	return top
}

// probeRate is at first a little above the claimed rate, which may be rounded down. Swaps then soon
// wait, and show the grid. If they never do, it settles on that rate.
func (v *vblankPacer) probeRate(o *engine.Outlook) engine.Rate {
	if !v.LateStart || v.claimed == 0 {
		return o.FrameRate
	}
	interval := v.divisor(o.ChosenRate, v.claimed) * v.claimed
	switch {
	case v.searching < probeFor:
		return engine.Every(interval - interval/20)
	case (interval - o.Interval).Abs() < interval/50:
		return o.FrameRate
	}
	return engine.Every(interval)
}

// plan returns the next frame, or false if the display's grid is unknown or stale.
func (v *vblankPacer) plan(o *engine.Outlook, s *screen, now, ready time.Duration) (Plan, bool) {
	if v.variable() {
		return Plan{}, false
	}
	refreshedAt, period, ok := v.Refresh(now)
	if period < shortestFrame || period > time.Second {
		v.claimed = 0
		return Plan{}, false
	}
	if (period-v.claimed).Abs() > period/16 && v.claimed != 0 { // a new monitor is looked for afresh
		v.searching = min(v.searching, 1)
	}
	v.claimed = max(period, time.Millisecond)
	interval := v.divisor(o.ChosenRate, period) * period
	if !ok || (now-refreshedAt).Abs() > v.patience(s, interval, period, now) {
		return Plan{}, false
	}
	v.period = period

	// The grid point nearest to one interval after the last frame.
	ideal := o.Stamp + interval + period/2
	if v.LateStart && v.stampsStarts && v.searching == 0 && o.Stamp-v.lastSlot < interval+period/2 && o.Stamp > v.lastSlot {
		ideal -= o.Stamp - v.lastSlot
	}
	if v.LateStart && v.searching > 0 {
		// The last frame went by timer, perhaps just before its refresh. To round up would leave one out.
		ideal -= period * 3 / 8
	}
	slot := ideal - ((ideal-refreshedAt-v.Offset)%period+period)%period
	next := Plan{Interval: interval, Kind: OnVblank}
	delay, usable := time.Duration(0), period
	if v.LateStart && v.late.measured() {
		usable = interval
	}
	// Work that overran moves the frame to a later refresh. A late wake does too, but the
	// frame then starts at once: if it waited again, wakes that are always late would stop the game.
	slot = v.stillUsable(slot, usable+v.queued*period, ready)
	if v.LateStart && v.late.measured() && !v.late.work.overloaded(interval) {
		if s.reporting(now) {
			next.Skip = v.emptyQueue(s.firstFree(o.Frames+1, period)-v.target(slot, interval), interval)
			slot += next.Skip
		}
		delay = max(interval+v.queued*period-v.late.lead(), 0)
	}
	deadline := slot + delay
	next.Stamp = v.stillUsable(slot, usable+v.queued*period, now)
	next.Deadline, next.Target = max(deadline, min(next.Stamp, now)), v.target(next.Stamp, interval)
	if v.LateStart { // a report that came during the sleep must not make the wake look late
		if v.sleptFor != 0 {
			next.Deadline = max(next.Deadline, min(v.sleptFor, now))
		}
		v.sleptFor = next.Deadline
	}
	return next, true
}

// patience returns how old the grid's last refresh may be. A game's reports come some time after theirs.
func (v *vblankPacer) patience(s *screen, interval, period, now time.Duration) time.Duration {
	if v.timeout > 0 {
		return v.timeout
	}
	patience := max(staleAfter, 2*interval+period)
	if s.reporting(now) {
		patience += max(s.heardAt-s.shownAt, 0) + mostQueued*period
	}
	return patience
}

// target returns the refresh that a frame with this stamp is meant for.
func (v *vblankPacer) target(stamp, interval time.Duration) time.Duration {
	return stamp + interval + v.queued*v.period + (-v.Offset%v.period+v.period)%v.period
}

// emptyQueue returns how long to leave out, when earlier frames will keep this one from its refresh
// for so long. The screen goes on showing those. If the lead needs that time, the frame keeps it instead.
func (v *vblankPacer) emptyQueue(heldUp, interval time.Duration) time.Duration {
	refreshes := min(max(heldUp+v.period/2, 0)/v.period, 2*mostQueued)
	for ; refreshes > 0 && v.late.lead() > interval+v.queued*v.period; refreshes-- {
		if v.queued == mostQueued {
			return 0
		}
		v.queued++
	}
	return refreshes * v.period
}

// stillUsable returns the first grid point from slot that is less than usable before now.
func (v *vblankPacer) stillUsable(slot, usable, now time.Duration) time.Duration {
	if overdue := now - slot - usable; overdue >= 0 {
		slot += (overdue/v.period + 1) * v.period
	}
	return slot
}

func (v *vblankPacer) divisor(chosen engine.Rate, period time.Duration) time.Duration {
	divisor := time.Duration(v.Divisor)
	if divisor == 0 {
		divisor = max((chosen.Interval()+period/2)/period, 1)
	}
	return divisor + time.Duration(v.auto.extra)
}

// ended learns from a frame that was planned on the grid.
func (v *vblankPacer) ended(f *flight, s *screen, t *Timing) {
	reporting := s.reporting(t.End)
	coverable := f.plan.Interval
	if reporting && !s.blocks {
		coverable += mostQueued * v.period
	}
	v.late.work.add(t.Work+max(t.Start-max(f.plan.Deadline, t.Ready), 0), coverable-leastReserve)
	// A swap that waits until its frame is shown tells that sooner than a report. With no reports, it is the only sign.
	if (s.blocks || !reporting) && t.End-f.workEnd >= waitedForScreen {
		v.judge(f, t.End, false, false)
	}
	if v.AutoDivisor {
		v.auto.add(&f.plan, t, v.period)
	}
}

// judge tells the reserve whether a frame made its refresh. It may have been queued behind others.
func (v *vblankPacer) judge(f *flight, shownAt time.Duration, queued, canQueue bool) {
	r, late := &v.late.reserve, shownAt-f.plan.Target
	f.judged = true
	// One frame that is several refreshes late is a hitch, which no reserve would have covered.
	hitch := late > f.period*3/2 && r.calm > inARow
	most := f.plan.Interval
	if canQueue || v.queued > 0 {
		most += mostQueued * f.period
	}
	switch {
	case late < f.period/2:
		r.made(f.plan.Interval)
	case queued: // it says nothing of the reserve, and a full queue may last until the excess is gone
		r.fall()
	case hitch:
		r.calm = 0
	case f.rises == r.rises: // or it was planned before the last rise
		r.missed(min(f.plan.Target-f.workEnd, f.reserve), f.period, most)
	}
}
