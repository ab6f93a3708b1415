package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Vblank is takt.VblankConfig, with its display taken apart into functions.
type Vblank struct {
	// Refresh asks the display for a point of its grid, and its period. If the display has no grid, ok is false, and the
	// period is the one that the system claims, or zero.
	Refresh func(now time.Duration) (at, period time.Duration, ok bool)
	// AddTime tells the display of a refresh. It is nil if the display does not learn from the game.
	AddTime func(at time.Duration)
	// AddSwap tells the display of two refreshes in a row. The pacer manages the swap queue only if AddSwap is set: see
	// queue.go.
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

// vblankPacer plans frames on a display's grid. The package comment defines slot, target and lead.
type vblankPacer struct {
	Vblank
	timeout time.Duration // a preset's limit on the grid's age, in place of maxGridAge's own
	// stampsStarts is a preset's rule: a frame is stamped with the time at which it started, and not with its slot.
	stampsStarts bool

	period        time.Duration // the display's period in the latest plan that was on its grid
	claimedPeriod time.Duration // the period that the display last gave, with or without a grid; zero for none
	provenPeriod  time.Duration // the period when frames last had to wait for the screen, which proves it
	offGrid       time.Duration // for how long frames have gone without the grid

	// These describe the last frame.
	slot  time.Duration
	early time.Duration // how long before its slot the frame was due to start: lead minus interval
	// ahead is how far the frame's slot lay after its stamp. A frame whose lead is longer than the interval starts before
	// its slot. A stamp must not lie in the future, so such a frame is stamped with its start. Game time still follows the
	// slots, and so runs ahead of the stamps.
	ahead time.Duration
	// earlyForCheck is set if the frame started early for a check of the queue, or on the way back from one.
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
	// hurryFor is how long frames run slightly fast in order to fill a swap queue: see claimedRate.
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
	// At the very top of its range, a variable-refresh display falls back to vsync and queues frames. So stay 3% under it.
	top := engine.Every(min(v.VariableRefresh.Interval()*100/97, engine.MaxSeconds*time.Second))
	if o.ChosenRate.Interval() > top.Interval() {
		return o.ChosenRate
	}
	return top
}

// claimedRate returns the rate to pace by while the display has a period but no grid.
//
// A grid can only be found from swaps that block. The claimed rate may be rounded down, and frames that come too slowly
// never fill the queue. So where no search fills the queue, frames come 5% faster for hurryFor.
func (v *vblankPacer) claimedRate(o *engine.Outlook) engine.Rate {
	if !v.LateStart || v.claimedPeriod == 0 {
		return o.FrameRate
	}
	period := v.claimedPeriod
	if v.provenPeriod > 0 { // the claim may come from a slower monitor, from skipped refreshes, or from echoes (see shown)
		period = min(period, v.provenPeriod)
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

// plan returns the plan for the next frame, or false if the frame must be paced by timer.
func (v *vblankPacer) plan(o *engine.Outlook, s *screen, now, ready time.Duration) (Plan, bool) {
	if v.variable() {
		return Plan{}, false
	}
	refreshedAt, period, ok := v.askDisplay(now)
	interval := v.divisor(o.ChosenRate, max(period, 1)) * period
	age := (now - refreshedAt).Abs()
	onGrid := ok && (age <= v.maxGridAge(s, interval, period, now) || v.queue.extrapolates(s, now))
	if v.AddSwap != nil {
		v.queue.review(s, onGrid, period, interval, ready)
	}
	switch {
	case v.queue.state == searching:
		return v.queue.search.plan(o, v.claimedRate(o).Interval(), ready), true
	case !onGrid || v.queue.state == backingOff && (v.queue.period > 0 || v.holdsHost):
		return Plan{}, false
	}
	v.period = period

	next := Plan{Interval: interval, Kind: OnVblank}
	// If the last frame's work overran, this frame moves to a later slot and waits for it. A late wake also moves the
	// frame to a later slot, but the frame then starts at once. If it waited again, a system that always wakes late would
	// never start a frame.
	lead, usable := v.nextLead(s, interval, now)
	slot := v.stillUsable(v.nextSlot(o, refreshedAt, interval), usable, ready)
	if v.LateStart && !v.late.work.overloaded() {
		next.Skip = v.queueDelay(s, o.Frames+1, v.target(slot, interval), now)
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
	if v.LateStart { // a show time that came during the sleep may move the deadline back, and the wake must not then look late
		if v.sleptFor != 0 {
			next.Deadline = max(next.Deadline, min(v.sleptFor, now))
		}
		v.sleptFor = next.Deadline
	}
	return next, true
}

// askDisplay returns the display's grid, and notes its period. The period is zero if the display gives none, or an
// absurd one.
func (v *vblankPacer) askDisplay(now time.Duration) (refreshedAt, period time.Duration, ok bool) {
	refreshedAt, period, ok = v.Refresh(now)
	if period < shortestFrame || period > time.Second {
		v.claimedPeriod = 0
		return 0, 0, false
	}
	if v.claimedPeriod != 0 && (period-v.claimedPeriod).Abs() > period/16 { // a new monitor, so learn the lead afresh
		v.offGrid, v.late = min(v.offGrid, 1), lateStart{}
		if v.queue.state == unmanaged { // otherwise a search will prove the new period
			v.provenPeriod = 0
		}
	}
	v.claimedPeriod = max(period, time.Millisecond)
	return refreshedAt, period, ok
}

// nextSlot returns the point of the grid that is nearest to one interval after the last frame's slot.
func (v *vblankPacer) nextSlot(o *engine.Outlook, refreshedAt, interval time.Duration) time.Duration {
	last := o.Stamp + v.ahead
	switch {
	case !v.LateStart:
	case v.offGrid > 0: // the last frame may have started just before a refresh, and rounding up would skip one
		last -= v.period * 3 / 8
	case v.stampsStarts && o.Stamp > v.slot && o.Stamp-v.slot < interval+v.period/2:
		last = v.slot
	}
	ideal := last + interval + v.period/2
	return ideal - ((ideal-refreshedAt-v.Offset)%v.period+v.period)%v.period
}

// nextLead returns the next frame's lead. Usable is how long after its slot the frame can still start and keep its
// target.
func (v *vblankPacer) nextLead(s *screen, interval, now time.Duration) (lead, usable time.Duration) {
	switch {
	case !v.LateStart || !v.late.measured() && v.queue.state != checking:
		return interval, v.period
	case v.late.work.overloaded():
		return interval + max(v.early, 0), interval
	}
	// The limit has a tolerance added. Without it, an error in the grid could make a frame miss a refresh that plain vsync
	// would have made.
	lead = min(v.late.lead(), v.longestLead(s, interval, now)+v.period/toleranceParts)
	// Input is polled as a frame starts, so a sudden change of the lead would show as a jerk of the mouse. Going into a
	// check and coming out of it, the lead changes by one step a frame.
	step := v.period / 2
	switch {
	case v.queue.measuringDepth && v.offGrid > 0:
		// This is the first frame after a search. Aim its swap just after a refresh, which gives the GPU the most time.
		return interval + v.queue.search.leastWork*3/4, interval
	case v.queue.state == checking:
		return max(lead, interval+v.early+step), interval
	case v.early > 0 && v.offGrid == 0:
		return max(lead, interval+v.early-step), interval
	}
	return lead, interval
}

// longestLead returns the lead of plain vsync, which keeps the swap queue full. A longer lead would gain nothing.
func (v *vblankPacer) longestLead(s *screen, interval, now time.Duration) time.Duration {
	depth := max(v.queue.depth, 1)
	if s.reporting(now) {
		depth = mostDepth
	}
	return interval + (depth-1)*v.period
}

// queueDelay returns how long after target the earlier frames in the queue will have been shown. The caller delays the
// frame by that much. Otherwise the frame would wait in the queue, and so would every frame after it. The screen shows
// the earlier frames meanwhile, so the delay is not seen.
func (v *vblankPacer) queueDelay(s *screen, index int64, target, now time.Duration) time.Duration {
	free := v.queue.free
	if s.reporting(now) {
		free = s.firstFree(index, v.period)
	}
	return min(max(free-target+v.period/2, 0)/v.period, 2*mostDepth) * v.period
}

// maxGridAge returns how old the grid's last refresh may be before the grid is given up. Show times arrive some time
// after their refresh, so a game that reports them gets longer.
func (v *vblankPacer) maxGridAge(s *screen, interval, period, now time.Duration) time.Duration {
	if v.timeout > 0 {
		return v.timeout
	}
	age := max(staleAfter, 2*interval+period)
	if s.reporting(now) {
		age += max(s.reportedAt-s.shownAt, 0) + mostDepth*period
	}
	return age
}

// target returns the refresh that a frame with this slot is meant for.
func (v *vblankPacer) target(slot, interval time.Duration) time.Duration {
	return slot + interval + (-v.Offset%v.period+v.period)%v.period
}

// stillUsable moves slot on by whole periods, until now is less than usable after it.
func (v *vblankPacer) stillUsable(slot, usable, now time.Duration) time.Duration {
	if overdue := now - slot - usable; overdue >= 0 {
		slot += (overdue/v.period + 1) * v.period
	}
	return slot
}

// divisor returns how many refreshes each frame gets. It is a count, typed as a Duration for multiplying.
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
