package takt

import (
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

type planKind uint8

const (
	onTimer planKind = iota
	onVblank
	atOnce
)

// pacer plans frames. The loop asks it again after every sleep, so a plan always
// reflects the latest controls and the latest news from the display.
type pacer struct {
	stepper *Stepper
	pacing  Pacing
	onTicks bool // wait for the next tick rather than for the grid
	vblank  vblankPacer

	// The grid: frame k is due at origin + k/rate.
	origin time.Duration
	rate   Rate
}

const shortestFrame = time.Second / maxHz

func (p *pacer) plan(now, ready time.Duration) plan {
	s := p.stepper
	rate, idle := s.controls.effectiveFrameRate(), s.controls.idling()
	if p.pacing == PaceVblank && !idle {
		rate = p.vblank.capped(s.controls.frameRate, rate)
	}
	next := plan{interval: rate.Interval()}

	tickAt, ticking := s.NextTick()
	if ticking && tickAt <= s.stamp && !s.stepping() {
		next.deadline, next.stamp, next.kind = ready, ready, atOnce
		return next
	}
	if p.pacing == PaceVblank && !idle {
		if phased, ok := p.vblank.plan(now, ready, s.stamp, s.controls.frameRate); ok {
			return phased
		}
	}
	shortest := shortestFrame
	if s.destiny {
		shortest += quirk.StartWithin // or a frame could take no time, and a simulated clock stand still
	}
	switch {
	case p.pacing == PaceUncapped && !idle:
		next.deadline, next.kind = max(wide.Add(s.stamp, shortest), ready), atOnce
	case s.destiny:
		next.deadline = wide.Add(s.stamp, max(rate.Duration(1), shortest))
	case ticking && p.followsTicks(rate):
		next.deadline = min(tickAt, wide.Add(s.stamp, rate.Duration(1)))
	default:
		next.deadline = p.gridPointAfter(s.stamp, rate)
	}
	next.stamp = next.deadline
	return next
}

// followsTicks reports whether frames exist only to run ticks. That is also so
// while catching up at a limited speed, which spaces ticks more closely than the grid.
func (p *pacer) followsTicks(frameRate Rate) bool {
	s := p.stepper
	return frameRate == s.controls.tickRate && (s.policy == CatchUp || s.policy == Queue) &&
		(p.onTicks || s.limit != nil && s.scale == unit)
}

// gridPointAfter passes over any deadlines that a stall has missed. The grid
// keeps its phase, so that frames still start as ticks fall due.
func (p *pacer) gridPointAfter(stamp time.Duration, rate Rate) time.Duration {
	if rate != p.rate || stamp < p.origin {
		p.origin, p.rate = stamp, rate
	}
	return wide.Add(p.origin, rate.Duration(rate.Ticks(stamp-p.origin)+1))
}

// stamp returns what to tell the stepper of a frame that starts at now. A late
// wake is noise, and is left out. An overrun or a stall is real, and is not.
func (p *pacer) stamp(next plan, now, ready time.Duration) time.Duration {
	switch {
	case p.stepper.destiny:
	case next.kind == onVblank:
		now = next.stamp
	case next.kind == onTimer && ready <= next.deadline && now-next.deadline < next.interval:
		now = next.stamp
	}
	return max(now, p.stepper.stamp)
}

// started re-anchors the grid on a frame that has left it behind for good.
func (p *pacer) started(next plan, f *Frame) {
	// On a variable-refresh display, a short frame after a long one would outrun the panel.
	variable := p.pacing == PaceVblank && p.vblank.variable() && f.Stamp != next.stamp
	if f.Reset || next.kind == onVblank || variable {
		p.origin = f.Stamp
	}
}

// stepping reports whether the next frame is a single step, which keeps its place on the grid.
func (s *Stepper) stepping() bool { return s.controls.steps > 0 }
