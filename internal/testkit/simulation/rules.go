package simulation

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
)

// account is what the rules remember from frame to frame.
type account struct {
	previous  played
	ledger    takt.Ledger
	epoch     takt.Tick // the last tick before the present rate
	smoothSum time.Duration
	dropped   int64
	dropping  time.Duration // for how long every frame has dropped ticks, counting at most 100 ms of each

	slewed, longestShare time.Duration // while LowLatency held the phase
	ahead                time.Duration // the most that a late start may have run the game ahead of its stamps

	faulted    bool
	wasFrozen  bool // and has not ticked since
	wasLimited bool // and the held tick may not have been released yet

	excused  time.Duration // the longest wait that the loop may have chosen lately
	mostHeld float64       // the highest backlog limit, in ticks, since none was owed

	hitched bool // in the frames that hasHitched has looked at
	looked  int

	host hostAccount
}

type hostAccount struct {
	ever      bool
	disturbed bool // a frame has missed its refresh
	seenFree  bool // a frame has come with no cap since the pacing was set
}

// mostLag is two slow frames, and the coarsest clock that the host's filter allows for.
const mostLag = 175 * ms

func pacingOf(f *takt.Frame) takt.Pacing { return f.Pacing }

func hosted(f *takt.Frame) bool { return pacingOf(f) == takt.PaceHost }

// mayHoldPhase reports whether LowLatency may have found the frames' rhythm by the next one. That takes a second.
func (w *world) mayHoldPhase(f *takt.Frame) bool { return w.cfg.LowLatency && f.UITime >= 800*ms }

// Observe checks a frame that has ended.
func (w *world) Observe(frame takt.Frame, timing takt.Timing) {
	w.played = append(w.played, played{frame, timing})
	if w.broken != nil || w.isTwin {
		return
	}
	a, f, ledger := &w.account, &w.played[len(w.played)-1], w.loop.Ledger()
	a.host.ever = a.host.ever || hosted(&f.Frame)
	w.checkTicks(f)
	w.checkClocks(f)
	w.checkWait(f)
	w.checkHost(f)
	w.checkLedger(f, ledger)
	w.checkDrops(f)
	w.checkBacklog(f)
	if w.broken != nil {
		w.broken = fmt.Errorf("%w\nbefore %+v\n%+v\nafter %+v\n%+v\nasked %+v", w.broken, a.previous, a.ledger, *f, ledger, w.asked)
	}
	a.previous, a.ledger = *f, ledger
}

// calm reports whether no control has come in this frame, or in the two before.
func (w *world) calm(f *played) bool { return w.asked.controls == 0 || f.Index > w.asked.latest+2 }

func (w *world) checkTicks(f *played) {
	a, p, policy := &w.account, &w.account.previous, w.cfg.Policy
	if f.TickRate != p.TickRate || f.Index == 1 && w.cfg.SavedTick.Time != 0 {
		a.epoch = takt.Tick{Index: p.LastTick, Time: p.GameTime}
	}
	w.require(f.Index == p.Index+1 && f.LastTick == p.LastTick+int64(f.TickCount), "frames and ticks count up by one")
	w.require(f.Alpha >= 0 && f.Alpha < 1, "alpha is in [0, 1)")
	w.require(f.TickCount > 0 || f.Alpha >= p.Alpha, "ticks + alpha never goes back")
	w.require(!f.Paused || f.Forced || f.TickCount == 0 && f.Alpha == p.Alpha && f.DroppedTicks == 0, "a pause holds still")
	w.require(!f.Frozen || f.TickCount == 0 && f.DroppedTicks == 0, "a freeze holds still")
	w.require(f.TickCount <= 1 || policy == takt.CatchUp || policy == takt.OnePerFrame && f.Scale > 1, "one tick a frame")
	if policy == takt.Variable {
		w.require(f.GameTime-p.GameTime == f.GameDelta || f.Forced, "variable steps sum to game time")
		return
	}
	w.require(f.GameTime == a.epoch.Time+f.TickRate.Duration(f.LastTick-a.epoch.Index), "game time is computed from the index")
	for tick := range f.Ticks() {
		w.require(tick.Index == p.LastTick+1 && tick.Delta == f.TickRate.Interval(), "every tick of a rate has the same delta")
		w.require(!w.cfg.KeepJitter || f.Due(tick) <= f.Stamp, "with jitter kept, no tick is early")
		break
	}
}

func (w *world) checkClocks(f *played) {
	a := &w.account
	a.smoothSum += f.SmoothDelta
	if f.Reset {
		w.require(f.SmoothDelta <= f.FrameRate.Duration(1), "the frame after a Reset is an ordinary one")
	}
	w.require(f.Delta >= 0 && f.SmoothDelta >= 0 && f.UITime == a.previous.UITime+f.Delta, "the UI clock loses nothing")
	if f.Reset || hosted(&f.Frame) != hosted(&a.previous.Frame) { // each filter keeps its own sum
		a.smoothSum = f.UITime
	}
	w.require((a.smoothSum-f.UITime).Abs() <= 250*ms, "smoothed deltas sum to real time")
	w.require(a.faulted || f.UITime == f.Stamp-w.origin, "deltas sum to real time")
}

func (w *world) checkWait(f *played) {
	a, p, t := &w.account, &w.account.previous, &f.timing
	w.require(a.faulted || t.Start >= t.Deadline-engine.DestinyStartWithin, "no frame starts early")
	if !w.calm(f) || w.isDestiny() { // it has a pump of its own, and no grid
		return
	}
	w.require(t.Spin == 0 || w.asked.wait != takt.WaitEco && w.asked.pacing != takt.PaceServer, "eco and server never spin")

	// Owed ticks bring frames forward, and XNA's frames follow its ticks.
	hurried := f.Forced || p.Forced || p.OwedTicks > 0 || t.Deadline == t.Ready || p.timing.Deadline == p.timing.Ready
	spaced := w.cfg.MaxCatchUp != 0 && (!w.game.healthy || w.hasHitched()) || w.cfg.Quirks.XNA
	moved := f.Index == 1 || a.faulted || p.Skipped > 0
	if w.asked.pacing == takt.PaceCapped && !hurried && !spaced && !moved {
		since := t.Deadline - p.timing.Deadline
		w.require((f.FrameRate.Duration(f.FrameRate.Ticks(since+1))-since).Abs() <= 1, "deadlines lie on a grid")
	}
}

func (w *world) hasHitched() bool {
	a := &w.account
	for ; a.looked < len(w.played) && !a.hitched; a.looked++ {
		a.hitched = w.hitchesAt(a.looked)
	}
	return a.hitched
}

// checkHost holds the filter to a host that calls the game exactly on every refresh, whenever no cap is in force.
func (w *world) checkHost(f *played) {
	h, p, refresh := &w.account.host, &w.account.previous, w.display.Interval()
	if !hosted(&f.Frame) {
		h.seenFree = false
		return
	}
	exact := w.game.healthy && w.game.awaitsRefresh && w.game.hostNoise == 0 && w.faults.Resolution == 0
	h.disturbed = h.disturbed || p.timing.Update+p.timing.Draw >= refresh || !hosted(&p.Frame)
	capped := w.asked.unfocused || w.asked.frameRate != (takt.Rate{}) || w.isDestiny()
	if !exact || h.disturbed || capped || w.asked.latest == f.Index && w.asked.controls > 0 || (f.Delta-refresh).Abs() > 1 {
		return
	}
	afterShortFrame := p.Delta < refresh-1 // the host did call early, to get back to its refreshes
	w.require((f.SmoothDelta-refresh).Abs() <= refresh/8 || f.Reset || afterShortFrame, "a slow spell that was chosen does not reach the picture")
	w.require(!h.seenFree || f.FrameRate.Hz() > w.display.Hz()*7/8, "a slow spell that was chosen is not taken for the host's rate")
	h.seenFree = h.seenFree || w.calm(f)
}

func (w *world) checkLedger(f *played, l takt.Ledger) {
	a, p := &w.account, &w.account.previous
	a.dropped += f.DroppedTicks
	a.wasFrozen = f.Frozen || a.wasFrozen && (f.TickCount == 0 || f.Forced)
	w.require(l.Simulated+l.Owed+l.Dropped+l.Paused+l.Adjusted == l.Elapsed && f.UITime == l.Elapsed, "the ledger balances")
	w.require(l.DroppedTicks == a.dropped && (l.Dropped > a.ledger.Dropped) == (f.DroppedTicks > 0), "what is dropped is reported")
	if w.cfg.Policy == takt.OnePerFrame { // it turns any time into one tick
		return
	}
	paused, length := l.Paused-a.ledger.Paused, f.Delta
	if hosted(&f.Frame) {
		length = f.SmoothDelta
	}
	var slew time.Duration // the most that holding the phase may gain or lose
	if f.FramesPerTick > 0 {
		slew, a.slewed, a.longestShare = length/500, a.slewed+length/500, max(a.longestShare, min(length, 60*ms), f.FrameRate.Interval())
		w.require(w.cfg.LowLatency && f.Scale == 1, "only LowLatency holds the phase, and it gives way to a scale")
	} else if a.longestShare > 0 { // what it still owes is played at the scale
		slew = time.Duration(float64(length) / 128 * math.Abs(1-f.Scale))
	}
	if w.cfg.LowLatency && f.Pacing == takt.PaceVblank { // frames that start early run the game ahead, by at most the longest queue
		a.ahead = max(a.ahead, w.longestRunAhead(&f.Frame))
		slew += time.Duration(float64(a.ahead) * max(f.Scale, 1))
	}
	w.require(w.asked.controls > 0 || l.Adjusted.Abs() <= a.slewed+a.ahead && l.Paused == 0, "no time vanishes")
	w.require(paused >= 0, "paused time never falls")
	atLimit := f.Limited || a.wasLimited
	a.wasLimited = f.Limited || a.wasLimited && (paused == 0 || f.Paused || f.Forced || f.Reset || f.Scale == 0 || f.Skipped > 0)
	leftHost := !hosted(&f.Frame) && hosted(&p.Frame)
	if !atLimit && !f.Forced && !f.Destiny.ForcedOne && !f.Reset && f.TickRate == p.TickRate && !leftHost {
		w.require(f.Paused && paused == length || !f.Paused && paused <= f.Skipped, "paused time is booked as paused")
		scaledAway := float64(length-paused) - float64(length-max(paused, f.Skipped))*f.Scale
		w.require(math.Abs(float64(l.Adjusted-a.ledger.Adjusted)-scaledAway) <= float64(3+slew), "only the scale, skipped time and the phase are adjusted")
	}
	if w.cfg.Policy == takt.CatchUp && w.cfg.MaxCatchUp == 0 && !hosted(&f.Frame) {
		owed := l.Owed.Seconds() * f.TickRate.Hz()
		rounded := a.longestShare.Seconds() * f.TickRate.Hz() * 5 / 2 // LowLatency plays whole frames
		w.require(f.OwedTicks == 0 && (math.Abs(owed-f.Alpha) <= 0.5+rounded || a.wasFrozen), "ticks + alpha stays within half a tick of the ledger")
	}
}

func (w *world) checkDrops(f *played) {
	a := &w.account
	if f.DroppedTicks == 0 || f.Reset {
		a.dropping = 0
		return
	}
	a.dropping += min(f.Delta, 100*ms)
	w.require(a.dropping < 250*ms || f.RunningSlowly, "nothing reads as healthy while ticks are being dropped")
	// Destiny's cap is a count. A host's frames are never even enough for a backlog of one.
	overCap := w.isDestiny() && (a.previous.DroppedTicks > 0 || int64(f.TickCount)+f.OwedTicks == engine.DestinyTickCap || f.Destiny.Accumulated == engine.DestinyTickCap)
	// Under MaxCatchUp, Queue makes up for a hitch by one tick a wake, so it needs punctual wakes.
	wakesTooSeldom := w.cfg.Policy == takt.Queue && w.cfg.MaxCatchUp != 0 && w.faults.Jitter+w.faults.Resolution > 0 && w.hasHitched()
	forcedOverLimit := f.Destiny.ForcedOne && float64(w.cfg.MaxBacklog)*f.Scale < float64(2*f.TickRate.Interval())
	mismeasured := w.cfg.MinFrameRate != takt.Rate{} && w.hasCoarseClock()
	w.require(!w.game.healthy || overCap || mismeasured || wakesTooSeldom || forcedOverLimit || w.hasNoBacklog() && a.host.ever, "a game that can keep up drops nothing")
}

func (w *world) checkBacklog(f *played) {
	a, p := &w.account, &w.account.previous
	chosen := 3 * max(f.timing.Interval, p.timing.Interval, p.FrameRate.Interval())
	if f.Delta >= p.Delta { // or it may be running the ticks of that wait
		a.excused = 0
	}
	a.excused = max(a.excused, chosen)
	held := float64(int64(f.TickCount) + f.OwedTicks)
	switch {
	case f.Paused || f.Forced || f.Frozen || f.Scale == 0 || w.cfg.Policy == takt.Variable || w.cfg.Policy == takt.OnePerFrame:
		return
	case w.isDestiny():
		w.require(held <= engine.DestinyTickCap || held == engine.DestinyTickCap+1 && f.Early, "Destiny's queue holds at most 10")
		return
	case w.cfg.MaxBacklog == takt.NoBacklogLimit:
		w.require(f.DroppedTicks == 0 || held == math.MaxInt32 || w.cfg.MinFrameRate != takt.Rate{}, "with no limit, nothing is dropped")
		return
	}
	ticks := func(d time.Duration) float64 { return d.Seconds() * f.Scale * f.TickRate.Hz() }
	limit := max(cmp.Or(w.cfg.MaxBacklog, 250*ms), f.TickRate.Interval(), f.FrameRate.Interval())
	w.require(f.DroppedTicks == 0 || held >= ticks(limit)-0.001 || w.cfg.MinFrameRate != takt.Rate{}, "nothing is dropped within the limit")

	most := limit
	if a.excused >= limit || !w.calm(f) {
		most += max(a.excused, min(f.Delta, 2*time.Second)*time.Duration(min(w.asked.controls, 1)))
	}
	if tickedByClock(&f.Frame) { // the scale is the mean over the whole frame
		most = max(most, limit+f.Delta)
	}
	if hosted(&f.Frame) || hosted(&p.Frame) {
		most += limit + mostLag
	}
	if p.OwedTicks == 0 {
		a.mostHeld = 0
	}
	a.mostHeld = max(a.mostHeld, ticks(most)+2)
	w.require(held <= a.mostHeld || held <= float64(p.OwedTicks)+a.mostHeld && p.DroppedTicks == 0, "the backlog is bounded in real time")
}

// longestRunAhead is the most by which LowLatency starts a frame early. That is seven refreshes of the
// grid that it has found, which is slower than the display's if every frame misses a refresh.
func (w *world) longestRunAhead(f *takt.Frame) time.Duration {
	return 7 * max(w.display.Interval(), min(f.FrameRate.Interval(), 50*ms))
}

// checkBurst compares the ticks that fell due in a frame with the time that the game really ran.
func (w *world) checkBurst(f takt.Frame) {
	a, p := &w.asked, &w.account.previous
	w.passTime(f.Stamp)
	// A control can come in the last spin, after the frame was made.
	w.require(f.TickCount == 0 || f.LastTick <= a.loosest, "no tick is beyond the limit")
	a.loosest = a.limit
	fellDue := int64(f.TickCount) + f.DroppedTicks + f.OwedTicks - p.OwedTicks
	// The part of a tick from before, a tick run early, and a tick each of pause and of slow speed.
	slack := 4.0
	// The last frame's late wake was kept out of its ticks, and is played now, at a speed that may have risen since.
	slack += w.faults.Jitter.Seconds() * f.Scale * f.TickRate.Hz()
	if hosted(&f) || hosted(&p.Frame) { // and the filter's lag
		slack += (2 * mostLag).Seconds() * f.Scale * f.TickRate.Hz()
	}
	if w.cfg.LowLatency && f.Pacing == takt.PaceVblank { // a frame that starts early, to wait in the swap queue, runs the game ahead
		slack += max(w.account.ahead, w.longestRunAhead(&f)).Seconds() * f.Scale * f.TickRate.Hz()
	}
	if !w.account.faulted && !f.Forced && w.cfg.Policy != takt.OnePerFrame && float64(fellDue) > a.ticks+slack {
		w.must(fmt.Errorf("a wait that the loop chose never becomes a burst: %+v\nbefore %+v\nafter %+v", *a, *p, f))
	}
	a.since, a.ticks = f.Stamp, 0
}
