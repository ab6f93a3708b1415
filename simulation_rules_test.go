package takt_test

import (
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/quirk"
)

func (w *world) require(holds bool, rule string) {
	if !holds && w.broken == "" {
		w.broken = rule
	}
}

func (w *world) Observe(f takt.Frame, timing takt.Timing) {
	if w.broken != "" {
		return
	}
	ledger := w.loop.Ledger()
	w.checkTicks(f)
	w.checkClocks(f, timing)
	w.checkLedger(f, ledger)
	w.checkBacklog(f, timing)
	if w.broken != "" {
		w.broken += fmt.Sprintf("\nbefore %+v\n%+v\nafter %+v\n%+v\n%+v", w.previous, w.ledger, f, ledger, timing)
	}
	w.previous, w.ledger = f, ledger
}

func (w *world) checkTicks(f takt.Frame) {
	p := w.previous
	if f.TickRate != p.TickRate {
		w.epoch = takt.Tick{Index: p.LastTick, Time: p.GameTime}
	}
	w.require(f.Index == p.Index+1 && f.LastTick == p.LastTick+int64(f.TickCount), "frames and ticks count up by one")
	w.require(f.Alpha >= 0 && f.Alpha < 1, "alpha is in [0, 1)")
	w.require(f.TickCount > 0 || f.Alpha >= p.Alpha, "ticks + alpha never goes back")
	w.require(!f.Paused || f.Forced || f.TickCount == 0 && f.Alpha == p.Alpha && f.DroppedTicks == 0, "a pause holds still")
	w.require(f.TickCount <= 1 || w.cfg.Policy == takt.CatchUp || w.cfg.Policy == takt.OnePerFrame && f.Scale > 1, "one tick a frame")
	if w.cfg.Policy == takt.Variable {
		w.require(f.GameTime-p.GameTime == f.GameDelta || f.Forced, "variable steps sum to game time")
		return
	}
	w.require(f.GameTime == w.epoch.Time+f.TickRate.Duration(f.LastTick-w.epoch.Index), "game time is computed from the index")
	for tick := range f.Ticks() {
		w.require(tick.Index == p.LastTick+1 && tick.Delta == f.TickRate.Interval(), "every tick of a rate has the same delta")
		w.require(!w.cfg.KeepJitter || f.Due(tick) <= f.Stamp, "with jitter kept, no tick is early")
		break
	}
}

// mostLag is two slow frames, and the coarsest clock that the filter allows for.
const mostLag = 175 * ms

func (w *world) checkClocks(f takt.Frame, timing takt.Timing) {
	w.smoothSum += f.SmoothDelta
	if f.Reset {
		w.require(f.SmoothDelta <= f.FrameRate.Duration(1), "the frame after a Reset is an ordinary one")
		w.smoothSum = f.UITime
	}
	w.require(f.Delta >= 0 && f.SmoothDelta >= 0 && f.UITime == w.previous.UITime+f.Delta, "the UI clock loses nothing")
	w.require((w.smoothSum-f.UITime).Abs() <= 250*ms || w.repaced, "smoothed deltas sum to real time")
	w.require(w.faulted || f.UITime == f.Stamp-w.origin, "deltas sum to real time")
	w.require(w.faulted || timing.Start >= timing.Deadline-13*us, "no frame starts early")
	w.require(timing.Spin == 0 || w.repaced || quirk.Of(&w.cfg.Quirks).Destiny || w.cfg.Wait != takt.WaitEco && w.cfg.Pacing != takt.PaceServer, "eco and server never spin")

	onGrid := w.cfg.Pacing == takt.PaceCapped && w.cfg.Policy != takt.Queue && w.cfg.MaxCatchUp == 0
	if since := timing.Deadline - w.origin; onGrid && !quirk.Of(&w.cfg.Quirks).Destiny && !w.controlled && !w.faulted {
		w.require(f.FrameRate.Duration(f.FrameRate.Ticks(since)) == since, "deadlines lie on a grid")
	}
}

func hosted(f takt.Frame) bool { return takt.Pacing(quirk.OfFrame(&f.Quirks).Pacing) == takt.PaceHost }

func (w *world) checkLedger(f takt.Frame, l takt.Ledger) {
	w.dropped += f.DroppedTicks
	w.wasFrozen = f.Frozen || w.wasFrozen && (f.TickCount == 0 || f.Forced)
	w.require(!f.Frozen || f.TickCount == 0 && f.DroppedTicks == 0, "a freeze holds still")
	w.require(l.Simulated+l.Owed+l.Dropped+l.Paused+l.Adjusted == l.Elapsed && f.UITime == l.Elapsed, "the ledger balances")
	w.require(l.DroppedTicks == w.dropped && (l.Dropped > w.ledger.Dropped) == (f.DroppedTicks > 0), "what is dropped is reported")
	if w.cfg.Policy == takt.OnePerFrame {
		return
	}
	w.require(w.controlled || l.Adjusted == 0 && l.Paused == 0, "no time vanishes")
	paused, skipped := l.Paused-w.ledger.Paused, quirk.OfFrame(&f.Quirks).Skipped
	played := f.Delta
	if hosted(f) {
		played = f.SmoothDelta
	}
	w.require(paused >= 0, "paused time never falls")
	atLimit := f.Limited || w.wasLimited
	w.wasLimited = f.Limited || w.wasLimited && (paused == 0 || f.Paused || f.Forced || f.Reset || f.Scale == 0 || skipped > 0)
	if !atLimit && !f.Forced && !f.Reset && f.TickRate == w.previous.TickRate && (hosted(f) || !hosted(w.previous)) {
		w.require(f.Paused && paused == played || !f.Paused && paused <= skipped, "paused time is booked as paused")
		scaledAway := float64(played-paused) - float64(played-max(paused, skipped))*f.Scale
		w.require(math.Abs(float64(l.Adjusted-w.ledger.Adjusted)-scaledAway) <= 3, "only the scale and skipped time are adjusted")
	}
	if w.cfg.Policy == takt.CatchUp && w.cfg.MaxCatchUp == 0 && !hosted(f) {
		num, den := f.TickRate.Ratio()
		owed := l.Owed.Seconds() * float64(num) / float64(den)
		w.require(f.OwedTicks == 0 && (math.Abs(owed-f.Alpha) <= 0.5 || w.wasFrozen), "ticks + alpha stays within half a tick of the ledger")
	}
}

func (w *world) checkBacklog(f takt.Frame, timing takt.Timing) {
	if quirk.Of(&w.cfg.Quirks).Destiny {
		// Its caps are counts, which a few milliseconds of fast ticks can reach.
		w.require(f.DroppedTicks == 0 || !w.healthy || w.controlled, "a game that can keep up drops nothing")
		w.require(f.OwedTicks <= 10, "Destiny's queue holds at most 10")
		return
	}
	// A host's rate is an estimate, so a backlog of only one frame at that rate may be too short.
	needsBacklog := w.hosted && w.cfg.MaxBacklog == ms
	w.require(f.DroppedTicks == 0 || !w.healthy || needsBacklog, "a game that can keep up drops nothing")
	if w.cfg.MaxBacklog == takt.NoBacklogLimit {
		w.require(f.DroppedTicks == 0, "with no limit, nothing is dropped")
		return
	}
	if w.cfg.Policy != takt.CatchUp || f.Paused || f.Forced || f.Scale == 0 {
		return
	}
	limit := max(w.cfg.MaxBacklog, f.TickRate.Interval(), f.FrameRate.Interval())
	if w.cfg.MaxBacklog == 0 {
		limit = max(limit, 250*ms)
	}
	ticks := func(d time.Duration) float64 { return d.Seconds() * f.Scale * f.TickRate.Hz() }
	held := float64(int64(f.TickCount) + f.OwedTicks)
	facts := quirk.OfFrame(&f.Quirks)
	chosen := max(timing.Interval, w.previous.FrameRate.Interval())
	if w.cfg.Pacing == takt.PaceVblank || w.repaced || w.hosted { // a plan that was replaced may have been longer
		chosen = 2 * time.Second
	}
	w.require(facts.Waited <= 2*chosen, "only a chosen wait widens the backlog")
	if facts.Draining {
		w.require(w.previous.OwedTicks > 0 && w.previous.DroppedTicks == 0, "only owed ticks keep the backlog wide")
	} else {
		most := max(ticks(max(limit, w.previous.FrameRate.Interval())), ticks(facts.Waited+min(facts.Waited, limit))+1)
		if hosted(f) || hosted(w.previous) {
			most = 2*most + ticks(2*mostLag) + 1
		}
		w.require(held <= most+1.001, "the backlog is bounded in real time")
	}
	w.require(f.DroppedTicks == 0 || held >= ticks(limit)-0.001, "nothing is dropped within the limit")
}

// checkBurst compares the ticks that fell due in a frame with the time that the game really ran.
func (w *world) checkBurst(f takt.Frame) {
	a := &w.asked
	a.passTime(f.Stamp)
	// A control can come in the last spin, after the frame was made.
	w.require(f.TickCount == 0 || f.LastTick <= a.loosest, "no tick is beyond the limit")
	a.loosest = a.limit
	fellDue := int64(f.TickCount) + f.DroppedTicks + f.OwedTicks - w.previous.OwedTicks
	// The part of a tick from before, a tick run early, and a tick each of pause and of slow speed.
	slack := 4.0
	if hosted(f) || hosted(w.previous) { // and the filter's lag
		slack += (2 * mostLag).Seconds() * f.Scale * f.TickRate.Hz()
	}
	if !w.faulted && !f.Forced && w.cfg.Policy != takt.OnePerFrame && float64(fellDue) > a.ticks+slack {
		w.require(false, fmt.Sprintf("a wait that the loop chose never becomes a burst: %+v\nbefore %+v\nafter %+v", *a, w.previous, f))
	}
	a.since, a.ticks = f.Stamp, 0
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
	if w.hosted { // it is then an estimate
		return
	}
	last := w.shadowed.Stamp
	next, coming := w.shadow.NextTick()
	dueBy := func(stamp, frames time.Duration) bool {
		s := w.shadow.Clone()
		for k := range frames {
			if s.Advance(last+(stamp-last)/frames*(k+1)).DueTicks() > 0 {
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
		if dueBy(last+time.Second, 1) && (w.cfg.MaxCatchUp == 0 || w.shadow.Ramps() == 0) {
			fail("NextTick reports a tick that is coming")
		}
		return
	}
	if !byTheClock || next-last > 24*time.Hour {
		return
	}
	// A Reset, and a new tick rate with faster frames, cut a long frame to an ordinary one.
	applied := w.shadow.Clone().Advance(last)
	cut := applied.Reset || applied.TickRate != w.shadowed.TickRate && applied.FrameRate.Hz() > w.shadowed.FrameRate.Hz()
	mayBeEarly := w.shadow.Ramps() > 1 || cut && next-last > applied.FrameRate.Duration(1)
	if !mayBeEarly && !dueBy(next, 1) {
		fail("a tick is due at NextTick")
	}
	if w.cfg.MaxCatchUp != 0 || next == last {
		return
	}
	// A scale is rounded once a frame, so several frames can differ from one by a hair.
	if dueBy(next-1, 1) || w.shadow.Ramps() > 0 && next-last > us && w.shadowed.OwedTicks == 0 && dueBy(next-us-(next-last)/1000, 5) {
		fail("no tick is due before NextTick")
	}
}
