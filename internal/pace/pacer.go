package pace

import (
	"math"
	"runtime"
	"time"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/wide"
)

// Plan is when the next frame should start.
type Plan struct {
	Deadline time.Duration
	Stamp    time.Duration // what the stepper is told if the frame starts in time
	Interval time.Duration // the frame length aimed for
	Kind     Kind
	// Target is the refresh that is meant to show the frame. Skip is the time that is left out before the frame, so that
	// the swap queue empties. Both are set only on a display's grid.
	Target, Skip time.Duration
	// Ahead is the change in how far game time runs ahead of the stamps: see vblankPacer.ahead. It may be negative.
	Ahead time.Duration

	slot time.Duration // see the package comment
}

// Immediate returns a plan for a frame that is to start now, whatever was planned.
func Immediate(now, interval time.Duration, kind Kind) Plan {
	return Plan{Deadline: now, Stamp: now, Interval: interval, Kind: kind}
}

// Timing is how a frame went.
type Timing struct {
	Ready, Start, End time.Duration
	Work              time.Duration // its ticks and its draw
}

// span returns the plan's Length, plus the time by which a late start follows its stamp.
func (p *Plan) span() time.Duration { return p.Length() + max(p.Deadline-p.Stamp, 0) }

// Length returns the time that the plan puts between the last frame and this one.
func (p *Plan) Length() time.Duration { return p.Interval + p.Skip + max(-p.Ahead, 0) }

// KeepsHostsPace reports whether a frame that [Pacer.Hold] has delayed still comes at the display's rate. If so, the
// loop must not count the delay as a wait that slowed the frames down.
func (p *Plan) KeepsHostsPace() bool { return p.Kind == Searching || p.Kind == OnVblank && p.Skip == 0 }

// Kind says what set a plan's deadline.
type Kind uint8

// The kinds.
const (
	OnTimer Kind = iota
	OnVblank
	AtOnce
	Searching // the pacer is looking for the display's grid
	AfterJump // the clock has gone a long way back
	Throttled // the wait only saves CPU, so it is not worth a spin
)

// Pacer plans frames. The loop asks for a new plan after a sleep if a control has arrived, or if the display may have
// refreshed. So one frame can have several plans, and the last one counts.
type Pacer struct {
	rules    *engine.Rules
	idleRate engine.Rate
	vblank   vblankPacer
	screen   screen
	evenCap  evenCap

	// The timer's grid: frame k is due at origin + k/rate.
	origin time.Duration
	rate   engine.Rate
	points int64         // the k that was last planned, or 0
	point  time.Duration // when frame k is due

	// shift is how far evenCap wants the timer's grid moved, and shifted is how much of that the latest plan includes.
	// They differ if a show time arrives after the plan was made.
	shift, shifted time.Duration

	longest time.Duration // the longest span of any plan for the next frame
}

const (
	shortestFrame = time.Second / engine.MaxHz
	// shortestHostFrame keeps a hidden window, whose swap returns at once, from using a whole core.
	shortestHostFrame = time.Millisecond
)

// New returns a Pacer for a loop with these rules, this rate while unfocused, and this display.
func New(rules *engine.Rules, idleRate engine.Rate, vblank Vblank) Pacer {
	return Pacer{rules: rules, idleRate: idleRate, vblank: vblankPacer{Vblank: vblank, timeout: rules.VblankTimeout, stampsStarts: rules.RelativeDeadline}}
}

// Longest returns the longest wait of any plan since the last frame.
func (p *Pacer) Longest() time.Duration { return p.longest }

// Plan returns the plan for the next frame. Ready is the time at which the loop became free to wait.
func (p *Pacer) Plan(o *engine.Outlook, now, ready time.Duration) Plan {
	next := p.choose(o, now, ready)
	p.longest = max(p.longest, next.span())
	return next
}

// Hold gives a late start to a host that polls the input itself, as Ebitengine does. Call it just before the host
// polls. It returns the time until which to delay the poll. The next frame then follows the display, as it would under
// PaceVblank.
func (p *Pacer) Hold(o *engine.Outlook, now time.Duration) time.Duration {
	p.vblank.holdsHost = o.Pacing == engine.PaceHost && p.vblank.AddSwap != nil && !o.ChosenRate.Valid()
	if !p.vblank.holdsHost {
		return now
	}
	if next := p.choose(o, now, now); next.Kind == OnVblank || next.Kind == Searching {
		return next.Deadline
	}
	return now
}

// byDisplay reports whether the next frame is to follow the display, if it can.
func (p *Pacer) byDisplay(o *engine.Outlook) bool {
	return o.Pacing == engine.PaceVblank || o.Pacing == engine.PaceHost && p.vblank.holdsHost
}

func (p *Pacer) choose(o *engine.Outlook, now, ready time.Duration) Plan {
	rate, interval, phased := o.FrameRate, o.Interval, p.byDisplay(o) && !o.Idle
	var next Plan
	onGrid := false
	if phased && !o.Hurry {
		next, onGrid = p.vblank.plan(o, &p.screen, now, ready)
	}
	if phased && !onGrid && o.Pacing == engine.PaceVblank {
		rate = p.vblank.timerRate(o)
		interval = rate.Interval()
	}
	if o.Hurry {
		return Immediate(ready, interval, AtOnce)
	}
	if !onGrid {
		next = p.planByTimer(o, rate, interval, ready)
	}
	// The Queue policy runs one tick a frame. Unless frames come faster than ticks, it would never catch up.
	if o.QueuedEvery > 0 && o.QueuedEvery <= next.Interval && o.TickAt < next.Deadline {
		return Plan{Deadline: o.TickAt, Stamp: o.TickAt, Interval: next.Interval}
	}
	return next
}

func (p *Pacer) planByTimer(o *engine.Outlook, rate engine.Rate, interval, ready time.Duration) Plan {
	next := Plan{Interval: interval}
	// A frame that may start early must still take time, or a simulated clock would stand still.
	shortest := shortestFrame + p.rules.StartWithin
	switch {
	case o.Pacing == engine.PaceHost:
		next.Deadline, next.Kind = p.hostDeadline(o, ready)
	case o.Pacing == engine.PaceUncapped && !o.Idle:
		next.Deadline, next.Kind = max(wide.Add(o.Stamp, shortest), ready), AtOnce
	case p.rules.RelativeDeadline:
		next.Deadline = wide.Add(o.Stamp, max(rate.Duration(1), shortest))
	case o.Ticking && o.TicksAreFrames && rate == o.FrameRate && (o.WakesForTicks || o.Rationed):
		// Catching up at a limited speed needs frames closer together than the grid's.
		next.Deadline = o.TickAt
		if o.TickAt-o.Stamp > interval {
			next.Deadline = min(o.TickAt, wide.Add(o.Stamp, rate.Duration(1)))
		}
	default:
		next.Deadline = p.gridPointAfter(o.Stamp, rate)
	}
	next.Stamp = next.Deadline
	return next
}

// hostDeadline returns the deadline under PaceHost. The host paces the frames, so the loop waits only for a cap, or to
// keep a hidden window from spinning.
func (p *Pacer) hostDeadline(o *engine.Outlook, ready time.Duration) (time.Duration, Kind) {
	limit := o.ChosenRate
	if o.Idle {
		limit = p.idleRate
	}
	switch {
	case o.Frames == 0:
	case limit.Valid():
		deadline := p.gridPointAfter(o.Stamp, limit) + p.shift
		p.shifted = p.shift
		if deadline > ready {
			return deadline, OnTimer
		}
	case runtime.GOOS != "js": // a browser's callback may not wait, and a hidden tab gets none
		if deadline := wide.Add(o.Stamp, shortestHostFrame); deadline > ready {
			return deadline, Throttled
		}
	}
	return ready, AtOnce
}

// gridPointAfter returns the first point of the timer's grid after stamp. After a stall it skips the missed points, and
// does not restart the grid. So frames still start as ticks fall due.
func (p *Pacer) gridPointAfter(stamp time.Duration, rate engine.Rate) time.Duration {
	if rate != p.rate || stamp < p.origin {
		p.origin, p.rate, p.points = stamp, rate, 0
		p.evenCap, p.shift = evenCap{}, 0
	}
	// Most frames are stamped with the last point. Its number is known, which saves a division.
	if stamp != p.point || p.points == 0 {
		p.points = rate.Ticks(stamp - p.origin)
	}
	p.points++
	p.point = wide.Add(p.origin, rate.Duration(p.points))
	return p.point
}

// Stamp returns the time to give the stepper for a frame that starts at now. A sleep always ends a little late, and
// that noise must not reach the ticks, so the frame gets its planned stamp. After an overrun or a stall, a frame that
// is paced by timer gets the real time.
func (p *Pacer) Stamp(next *Plan, o *engine.Outlook, now, ready time.Duration) time.Duration {
	switch {
	case next.Kind == AfterJump:
		return next.Stamp
	case p.rules.RelativeDeadline:
	case next.Kind == OnVblank:
		now = next.Stamp
	case next.Kind == OnTimer && ready <= next.Deadline && now-next.Deadline < next.Interval:
		now = next.Stamp
	}
	return max(now, o.Stamp)
}

// Started notes that the planned frame has started. It restarts the timer's grid at that frame if the old grid no
// longer applies.
func (p *Pacer) Started(next *Plan, o *engine.Outlook, f *engine.Frame) {
	// A late start comes up to an interval after its stamp. That wait falls in the next frame.
	p.longest = 0
	if next.Kind == OnVblank {
		p.longest = next.span()
	}
	if p.shifted != 0 && next.Kind == OnTimer {
		p.origin, p.points = p.origin+p.shifted, 0
	}
	p.shift, p.shifted = p.shift-p.shifted, 0
	offGrid := f.Stamp != next.Stamp
	// On a variable-refresh display, a short frame after a long one would be too fast for the panel.
	variable := o.Pacing == engine.PaceVblank && p.vblank.variable()
	// Skipped time moves the ticks, and the frames must move with them.
	skipped := f.Skipped > 0
	if f.Reset || next.Kind == OnVblank || offGrid && (variable || skipped) {
		p.origin, p.points = f.Stamp, 0
	}
	p.launch(next, o, f)
}

// launch begins the frame's flight record, and sets the frame's StartDelay and ScreenDelay.
func (p *Pacer) launch(next *Plan, o *engine.Outlook, f *engine.Frame) {
	s, flight := &p.screen, p.screen.flight(f.Index)
	flight.begin(f.Index, next, max(next.Deadline, f.Stamp))
	if byDisplay := p.byDisplay(o); byDisplay || p.vblank.queue.state != unmanaged {
		p.vblank.launch(flight, byDisplay, o.Idle)
		if f.Reset { // a game calls Reset when its window is moved, perhaps to another monitor
			p.vblank.queue.checkSoon(flight.start)
		}
	}
	if o.Pacing == engine.PaceHost && !o.Idle && next.Kind != OnVblank && next.Kind != Searching {
		flight.capped = next.Kind == OnTimer
		if !o.ChosenRate.Valid() {
			flight.period, flight.plan.Interval = s.hostPeriod(o.Interval), o.Interval
		}
	}
	reporting := s.reporting(f.Stamp)
	if next.Kind == OnVblank {
		f.StartDelay = storable(next.Deadline - f.Stamp)
	}
	switch {
	case next.Kind == OnVblank && reporting && !p.vblank.late.work.overloaded():
		f.ScreenDelay = storable(max(next.Target, s.firstFree(f.Index, flight.period)) - f.Stamp)
	case reporting:
		f.ScreenDelay = storable(flight.start + s.latency - f.Stamp)
	case next.Kind == OnVblank && p.evidence(flight) == Checks:
		f.ScreenDelay = storable(next.Target - f.Stamp)
	}
}

// storable returns zero for a delay that is negative, or beyond the two seconds that a recording can hold.
func storable(delay time.Duration) time.Duration {
	if delay < 0 || delay > math.MaxInt32 {
		return 0
	}
	return delay
}

// Ended learns from how the frame with this index went.
func (p *Pacer) Ended(index int64, t Timing) {
	f := p.screen.flight(index)
	if f.end != 0 { // a held host's frame ended at its swap, and is reported again as the next begins
		return
	}
	f.start, f.workEnd, f.end = t.Start, t.Start+t.Work, t.End
	switch {
	case f.plan.Kind == OnVblank:
		p.vblank.ended(f, &p.screen, &t)
	case f.plan.Kind == Searching:
		p.vblank.searchEnded(f, &p.screen)
	case f.capped && f.end-f.workEnd >= waitedForScreen/4 && !p.screen.reporting(t.End):
		p.shift += p.evenCap.shift(f, t.End)
	}
}

// FeedsDisplay reports whether the pacer tells the display of the refreshes. If not, the loop must tell the display of
// each swap.
func (p *Pacer) FeedsDisplay(now time.Duration) bool {
	return p.vblank.queue.state != unmanaged || p.vblank.AddTime != nil && p.screen.reporting(now)
}
