package simulation

import (
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
)

func (w *world) shadowCopy() *takt.Stepper {
	return (*takt.Stepper)((*engine.Stepper)(w.shadow).Clone())
}

func (w *world) ramps() int { return (*engine.Stepper)(w.shadow).Ramps() }

// hasDueTick leaves out a tick that ran early.
func hasDueTick(f takt.Frame) bool {
	return f.TickCount > 1 || f.TickCount == 1 && (!f.Early || !tickedByClock(&f))
}

// tickedByClock reports whether the passing of time, and no Step or Sprint, called for the frame's ticks.
func tickedByClock(f *takt.Frame) bool {
	return f.TickSource == takt.ByClock && !f.Forced && !f.Paused && f.Scale > 0
}

func (w *world) followWithShadow(f takt.Frame) {
	w.shadowed = w.shadow.Advance(w.origin + f.UITime)
	s, limit := w.shadowed, w.asked.limit
	w.require(s.TickCount == 0 || s.LastTick <= limit, "no tick of a stepper is beyond the limit")
	w.require(!s.Limited || s.LastTick+s.OwedTicks+s.DroppedTicks >= limit, "only the limit holds a tick back")
	w.checkNextTick()
}

// checkNextTick holds NextTick to what Advance does on copies of the shadow.
func (w *world) checkNextTick() {
	if w.asked.pacing == takt.PaceHost || hosted(&w.shadowed) || w.mayHoldPhase(&w.shadowed) || w.forceOne != nil && w.forceOne.Load() { // it is then an estimate
		return
	}
	last := w.shadowed.Stamp
	next, coming := w.shadow.NextTick()
	dueBy := func(stamp, frames time.Duration) bool {
		s := w.shadowCopy()
		for k := range frames {
			if hasDueTick(s.Advance(last + (stamp-last)/frames*(k+1))) {
				return true
			}
		}
		return false
	}
	fail := func(rule string) {
		w.require(false, fmt.Sprintf("%s: it is %v, %v\n%+v\nafter %+v", rule, next, coming, w.asked, w.shadowed))
	}
	byTheClock := w.cfg.Policy == takt.CatchUp || w.cfg.Policy == takt.Queue
	if !coming {
		// Under MaxCatchUp, NextTick ignores leftover credit, which a ramp to zero may need.
		if dueBy(last+time.Second, 1) && (w.cfg.MaxCatchUp == 0 || w.ramps() == 0) {
			fail("NextTick reports a tick that is coming")
		}
		return
	}
	if !byTheClock || next-last > 24*time.Hour {
		return
	}
	// A Reset, and a new tick rate with faster frames, cut a long frame to an ordinary one.
	applied := w.shadowCopy().Advance(last)
	cut := applied.Reset || applied.TickRate != w.shadowed.TickRate && applied.FrameRate.Hz() > w.shadowed.FrameRate.Hz()
	mayBeEarly := w.ramps() > 1 || cut && next-last > applied.FrameRate.Duration(1)
	if !mayBeEarly && !dueBy(next, 1) {
		fail("a tick is due at NextTick")
	}
	if w.cfg.MaxCatchUp != 0 || next == last {
		return
	}
	// A scale is rounded once a frame, so several frames can differ from one by a hair.
	if dueBy(next-1, 1) || w.ramps() > 0 && next-last > us && w.shadowed.OwedTicks == 0 && dueBy(next-us-(next-last)/1000, 5) {
		fail("no tick is due before NextTick")
	}
}
