package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Vblank is takt.VblankConfig, with its display taken apart into functions.
type Vblank struct {
	// Refresh asks the display for a point of its grid, and its period. With no grid, the period may be a claim.
	Refresh func(now time.Duration) (at, period time.Duration, ok bool)
	// AddTime tells the display of a refresh. It is nil if the display does not learn from the game.
	AddTime func(at time.Duration)
	// AddSwap tells the display of two refreshes in a row. If it is set, the pacer manages the swap queue: see queue.go.
	AddSwap func(previous, at time.Duration)
	// Obstacle says why AddSwap is not set.
	Obstacle Evidence

	Divisor                int
	Offset                 time.Duration
	LateStart, AutoDivisor bool
	VariableRefresh        engine.Rate
}

// MaxDivisor is the most refreshes that a frame can be given.
const MaxDivisor = 16

// vblankPacer plans frames on a display's grid.
//
// Each frame has a slot, which is a point of the grid, and a target, which is the refresh one interval later
// that is to show it. Game time follows the slots, so motion is as even as the refreshes. The frame starts one
// lead before its target. With no late start the lead is the interval, so the frame starts at its slot.
type vblankPacer struct {
	Vblank
	timeout time.Duration // a preset's, in place of staleAfter
	// stampsStarts is a preset's rule: a frame is stamped with the time at which it started, and not with its slot.
	stampsStarts bool

	period  time.Duration // of the display, in the latest plan on its grid
	claimed time.Duration // the display's period, with or without a grid; zero if it has none
	trueTo  time.Duration // the same, when frames that the display held back last proved it
	offGrid time.Duration // for how long frames have gone without the grid

	// Of the last frame.
	slot  time.Duration
	early time.Duration // how long before its slot it was to start: its lead less its interval
	// ahead is how far its slot lay after its stamp. A frame whose lead is longer than the interval starts before its
	// slot, and a stamp must not lie in the future. So the frame is stamped as it starts, and the game runs ahead of the stamps.
	ahead time.Duration
	// earlyForCheck is set if it was part of a check of the queue, or of the way back from one to the late start.
	earlyForCheck bool

	holdsHost bool          // Hold has been called for the next frame
	sleptFor  time.Duration // the deadline of the latest plan for the next frame, or zero
	late      lateStart
	queue     queue
	auto      autoDivisor
}

const (
	// staleAfter is how long the grid is trusted without a refresh to confirm it.
	staleAfter = 75 * time.Millisecond
	// hurryFor is long enough for slightly fast frames to fill a swap queue.
	hurryFor = 3 * time.Second
	// waitedForScreen is the shortest swap that is taken to have waited.
	waitedForScreen = time.Millisecond
)

func (v *vblankPacer) variable() bool { return v.VariableRefresh.Valid() }

// timerRate returns the rate to pace by when there is no grid.
func (v *vblankPacer) timerRate(o *engine.Outlook) engine.Rate {
	if !v.variable() {
		return v.claimedRate(o)
	}
	// At the very top of its range a display falls back to vsync, and queues frames.
	top := engine.Every(min(v.VariableRefresh.Interval()*100/97, engine.MaxSeconds*time.Second))
	if o.ChosenRate.Interval() > top.Interval() {
		return o.ChosenRate
	}
	return top
}

// claimedRate returns the rate that the display claims. A claim may be rounded down, and frames that are too slow
// never make a swap wait. So unless a search has settled that, the first frames come a little faster.
func (v *vblankPacer) claimedRate(o *engine.Outlook) engine.Rate {
	if !v.LateStart || v.claimed == 0 {
		return o.FrameRate
	}
	period := v.claimed
	if v.trueTo > 0 { // the claim may be of a slower monitor, of frames that skip refreshes, or of echoes
		period = min(period, v.trueTo)
	}
	interval := v.divisor(o.ChosenRate, period) * period
	switch {
	case v.offGrid < hurryFor && v.AddSwap == nil:
		return engine.Every(interval - interval/20)
	case (interval - o.Interval).Abs() < interval/50:
		return o.FrameRate
	}
	return engine.Every(interval)
}

// plan returns the next frame, or false if it has to go by timer.
func (v *vblankPacer) plan(o *engine.Outlook, s *screen, now, ready time.Duration) (Plan, bool) {
	if v.variable() {
		return Plan{}, false
	}
	refreshedAt, period, ok := v.askDisplay(now)
	interval := v.divisor(o.ChosenRate, max(period, 1)) * period
	age := (now - refreshedAt).Abs()
	onGrid := ok && (age <= v.patience(s, interval, period, now) || v.queue.extrapolates(s, now))
	if v.AddSwap != nil {
		v.queue.review(s, onGrid, period, interval, ready)
	}
	switch {
	case v.queue.state == searching:
		return v.queue.search.plan(o, v.claimedRate(o).Interval(), ready), true
	case !onGrid || v.queue.state == resting && (v.queue.period > 0 || v.holdsHost):
		return Plan{}, false
	}
	v.period = period

	next := Plan{Interval: interval, Kind: OnVblank}
	// Work that overran moves the frame to a later refresh. A late wake does too, but the
	// frame then starts at once: if it waited again, wakes that are always late would stop the game.
	lead, usable := v.nextLead(s, interval, now)
	slot := v.stillUsable(v.nextSlot(o, refreshedAt, interval), usable, ready)
	if v.LateStart && !v.late.work.overloaded() {
		next.Skip = v.heldUp(s, o.Frames+1, v.target(slot, interval), now)
		slot += next.Skip
	}
	deadline := slot + interval - lead
	next.slot = v.stillUsable(slot, usable, now)
	next.Stamp, next.Target = next.slot, v.target(next.slot, interval)
	if lead > interval {
		next.Stamp = min(next.slot, max(next.slot+interval-lead, ready, o.Stamp))
	}
	next.Deadline = max(deadline, min(next.Stamp, now))
	next.Ahead = next.slot - next.Stamp - v.ahead
	if v.LateStart { // a report that came during the sleep must not make the wake look late
		if v.sleptFor != 0 {
			next.Deadline = max(next.Deadline, min(v.sleptFor, now))
		}
		v.sleptFor = next.Deadline
	}
	return next, true
}

// askDisplay returns a period of zero if the display's is missing or absurd.
func (v *vblankPacer) askDisplay(now time.Duration) (refreshedAt, period time.Duration, ok bool) {
	refreshedAt, period, ok = v.Refresh(now)
	if period < shortestFrame || period > time.Second {
		v.claimed = 0
		return 0, 0, false
	}
	if v.claimed != 0 && (period-v.claimed).Abs() > period/16 { // what was learnt on the way to a new monitor is worthless
		v.offGrid, v.late = min(v.offGrid, 1), lateStart{}
		if v.queue.state == unmanaged { // or a search will prove the new period
			v.trueTo = 0
		}
	}
	v.claimed = max(period, time.Millisecond)
	return refreshedAt, period, ok
}

// nextSlot returns the point of the grid that is nearest to one interval after the last frame's slot.
func (v *vblankPacer) nextSlot(o *engine.Outlook, refreshedAt, interval time.Duration) time.Duration {
	last := o.Stamp + v.ahead
	switch {
	case !v.LateStart:
	case v.offGrid > 0: // the last frame may have started just before its refresh, and rounding up would leave one out
		last -= v.period * 3 / 8
	case v.stampsStarts && o.Stamp > v.slot && o.Stamp-v.slot < interval+v.period/2:
		last = v.slot
	}
	ideal := last + interval + v.period/2
	return ideal - ((ideal-refreshedAt-v.Offset)%v.period+v.period)%v.period
}

// nextLead also returns how long after its slot the frame can still start, and be shown at its target.
func (v *vblankPacer) nextLead(s *screen, interval, now time.Duration) (lead, usable time.Duration) {
	switch {
	case !v.LateStart || !v.late.measured() && v.queue.state != checking:
		return interval, v.period
	case v.late.work.overloaded():
		return interval + max(v.early, 0), interval
	}
	// The longest lead is a little longer still, so that no error in the grid can make it worse than plain vsync.
	lead = min(v.late.lead(), v.longestLead(s, interval, now)+v.period/toleranceParts)
	// Input is polled as a frame starts, so a sudden change of the lead would show as a jerk of the mouse.
	step := v.period / 2
	switch {
	case v.queue.gauging && v.offGrid > 0:
		// The swap is to come just after a refresh, which leaves the GPU all the time that a frame can give it.
		return interval + v.queue.search.leastWork*3/4, interval
	case v.queue.state == checking:
		return max(lead, interval+v.early+step), interval
	case v.early > 0 && v.offGrid == 0:
		return max(lead, interval+v.early-step), interval
	}
	return lead, interval
}

// longestLead is that of plain vsync, which keeps the swap queue full.
func (v *vblankPacer) longestLead(s *screen, interval, now time.Duration) time.Duration {
	depth := max(v.queue.depth, 1)
	if s.reporting(now) {
		depth = mostDepth
	}
	return interval + (depth-1)*v.period
}

// heldUp returns for how long earlier frames will keep a frame from its target. The frame is put off for as long,
// or it would wait in the queue, and so would every frame after it. Meanwhile the screen shows the earlier ones.
func (v *vblankPacer) heldUp(s *screen, index int64, target, now time.Duration) time.Duration {
	free := v.queue.free
	if s.reporting(now) {
		free = s.firstFree(index, v.period)
	}
	return min(max(free-target+v.period/2, 0)/v.period, 2*mostDepth) * v.period
}

// patience returns how old the grid's last refresh may be. A game's reports come some time after theirs.
func (v *vblankPacer) patience(s *screen, interval, period, now time.Duration) time.Duration {
	if v.timeout > 0 {
		return v.timeout
	}
	patience := max(staleAfter, 2*interval+period)
	if s.reporting(now) {
		patience += max(s.heardAt-s.shownAt, 0) + mostDepth*period
	}
	return patience
}

// target returns the refresh that a frame with this slot is meant for.
func (v *vblankPacer) target(slot, interval time.Duration) time.Duration {
	return slot + interval + (-v.Offset%v.period+v.period)%v.period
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

// launch notes that a frame has started, on the grid or off it.
func (v *vblankPacer) launch(f *flight, byDisplay, idle bool) {
	v.sleptFor, v.holdsHost = 0, false
	if f.plan.Kind == OnVblank {
		v.slot, v.ahead, v.offGrid = f.plan.slot, v.ahead+f.plan.Ahead, 0
		v.early = f.plan.slot - f.plan.Deadline
		v.earlyForCheck = v.queue.state == checking || v.earlyForCheck && v.early+f.plan.Interval > v.late.lead()
		f.period, f.rises, f.reserve = v.period, v.late.reserve.rises, v.late.reserve.length()
	} else if byDisplay {
		v.offGrid = min(v.offGrid+f.plan.Interval, hurryFor)
	}
	v.queue.launch(f, byDisplay && !idle)
}
