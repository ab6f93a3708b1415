package takt

import (
	"runtime"
	"time"

	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// plan is when the next frame should start.
type plan struct {
	deadline time.Duration
	stamp    time.Duration // what the stepper is told if the frame starts in time
	interval time.Duration // the frame length aimed for
	kind     planKind
}

// span is the interval, and the delay of a late start.
func (p *plan) span() time.Duration { return p.interval + max(p.deadline-p.stamp, 0) }

type planKind uint8

const (
	onTimer planKind = iota
	onVblank
	atOnce
	afterJump // the clock has gone a long way back
	throttled // only to save the CPU, so it is not worth a spin
)

// pacer plans frames from the stepper's outlook. The loop asks it again after a
// sleep if a control has come, or if the display may have refreshed.
type pacer struct {
	rules    *quirk.Rules
	idleRate Rate
	vblank   vblankPacer

	// The grid: frame k is due at origin + k/rate.
	origin time.Duration
	rate   Rate

	longest time.Duration // the longest span of any plan for the next frame
}

const (
	shortestFrame = time.Second / maxHz
	// shortestHostFrame keeps a hidden window, whose swap returns at once, from using a whole core.
	shortestHostFrame = time.Millisecond
)

// plan takes the time now, and the time at which the loop became free to wait.
func (p *pacer) plan(o *outlook, now, ready time.Duration) plan {
	next := p.choose(o, now, ready)
	p.longest = max(p.longest, next.span())
	return next
}

func (p *pacer) choose(o *outlook, now, ready time.Duration) plan {
	rate, interval, phased := o.frameRate, o.interval, o.pacing == PaceVblank && !o.idle
	if phased {
		rate = p.vblank.timerRate(o)
		interval = rate.Interval()
	}
	if o.hurry {
		return plan{deadline: ready, stamp: ready, interval: interval, kind: atOnce}
	}
	var next plan
	if phased {
		next, phased = p.vblank.plan(o, now, ready)
	}
	if !phased {
		next = p.planByTimer(o, rate, interval, ready)
	}
	// Queue runs one tick a frame, so frames no faster than ticks would never catch up.
	if o.queuedEvery > 0 && o.queuedEvery <= next.interval && o.tickAt < next.deadline {
		return plan{deadline: o.tickAt, stamp: o.tickAt, interval: next.interval}
	}
	return next
}

func (p *pacer) planByTimer(o *outlook, rate Rate, interval, ready time.Duration) plan {
	next := plan{interval: interval}
	// A frame that may start early must still take time, or a simulated clock would stand still.
	shortest := shortestFrame + p.rules.StartWithin
	switch {
	case o.pacing == PaceHost:
		next.deadline, next.kind = p.hostDeadline(o, ready)
	case o.pacing == PaceUncapped && !o.idle:
		next.deadline, next.kind = max(wide.Add(o.stamp, shortest), ready), atOnce
	case p.rules.RelativeDeadline:
		next.deadline = wide.Add(o.stamp, max(rate.Duration(1), shortest))
	case o.ticking && o.ticksAreFrames && rate == o.frameRate && (o.wakesForTicks || o.rationed):
		// Catching up at a limited speed needs frames closer together than the grid's.
		next.deadline = o.tickAt
		if o.tickAt-o.stamp > interval {
			next.deadline = min(o.tickAt, wide.Add(o.stamp, rate.Duration(1)))
		}
	default:
		next.deadline = p.gridPointAfter(o.stamp, rate)
	}
	next.stamp = next.deadline
	return next
}

// hostDeadline holds a frame back only for a cap.
func (p *pacer) hostDeadline(o *outlook, ready time.Duration) (time.Duration, planKind) {
	limit := o.chosenRate
	if o.idle {
		limit = p.idleRate
	}
	switch {
	case o.frames == 0:
	case limit.valid():
		if deadline := p.gridPointAfter(o.stamp, limit); deadline > ready {
			return deadline, onTimer
		}
	case runtime.GOOS != "js": // a browser's callback may not wait, and a hidden tab gets none
		if deadline := wide.Add(o.stamp, shortestHostFrame); deadline > ready {
			return deadline, throttled
		}
	}
	return ready, atOnce
}

// gridPointAfter passes over any deadlines that a stall has missed. The grid
// keeps its phase, so that frames still start as ticks fall due.
func (p *pacer) gridPointAfter(stamp time.Duration, rate Rate) time.Duration {
	if rate != p.rate || stamp < p.origin {
		p.origin, p.rate = stamp, rate
	}
	return wide.Add(p.origin, rate.Duration(rate.Ticks(stamp-p.origin)+1))
}

// stamp returns what to tell the stepper of a frame that starts at now. A late wake
// is left out, so that it cannot disturb the ticks. An overrun or a stall is kept.
func (p *pacer) stamp(next *plan, o *outlook, now, ready time.Duration) time.Duration {
	switch {
	case next.kind == afterJump:
		return next.stamp
	case p.rules.RelativeDeadline:
	case next.kind == onVblank:
		now = next.stamp
	case next.kind == onTimer && ready <= next.deadline && now-next.deadline < next.interval:
		now = next.stamp
	}
	return max(now, o.stamp)
}

// started moves the grid's origin to a frame that later ones should be timed from.
func (p *pacer) started(next *plan, o *outlook, f *Frame) {
	// A late start comes up to an interval after its stamp. That wait falls in the next frame.
	p.longest = 0
	if next.kind == onVblank {
		p.longest = next.span()
	}
	offGrid := f.Stamp != next.stamp
	// On a variable-refresh display, a short frame after a long one would be too fast for the panel.
	variable := o.pacing == PaceVblank && p.vblank.variable()
	// Skipped time moves the ticks, and the frames must move with them.
	skipped := quirk.OfFrame(&f.Quirks).Skipped > 0
	if f.Reset || next.kind == onVblank || offGrid && (variable || skipped) {
		p.origin = f.Stamp
	}
}

// ended learns from how a frame went.
func (p *pacer) ended(planned *plan, t *Timing) {
	if planned.kind == onVblank {
		p.vblank.ended(planned, t)
	}
}
