package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// makeTicks turns the time that the frame plays into its ticks and its alpha.
func (s *Stepper) makeTicks(c *Conditions, f *Frame, played time.Duration) {
	switch {
	case f.Paused:
		s.totals.pause(played)
	case f.Forced:
		s.totals.adjust(played)
	case f.Frozen:
		s.showNewest()
	case s.waitsAtLimit():
		f.Limited = true
		s.totals.pause(played)
	case s.controls.held():
		s.applyPolicy(c, f, s.release(f, played))
	default:
		s.applyPolicy(c, f, played)
	}
	if f.Forced {
		s.force(f)
	}
	if f.Reset {
		f.SmoothDelta = min(f.SmoothDelta, s.frameRate.Duration(1))
	}
}

// force runs the ticks of a Step or a Sprint. They leave the accumulator alone.
func (s *Stepper) force(f *Frame) {
	rare := s.controls.rare
	f.TickCount = 1
	switch {
	case rare.steps == 0:
		rare.sprint--
	case s.policy == CatchUp:
		count := min(rare.steps, s.ticksAllowed())
		f.TickCount, rare.steps = int(count), rare.steps-count
	default:
		rare.steps--
	}
	s.totals.adjust(s.earned(0) - s.earned(int64(f.TickCount)))
}

// applyPolicy decides the ticks of a running frame that plays elapsed of real time.
func (s *Stepper) applyPolicy(c *Conditions, f *Frame, elapsed time.Duration) {
	switch {
	case s.policy == Variable:
		s.stepVariable(f, elapsed)
	case s.rules.TickCap > 0:
		s.stepCapped(c, f, elapsed)
	case s.scale == 0: // as in a pause, owed ticks wait too
		s.totals.adjust(elapsed)
	case s.policy == OnePerFrame:
		s.stepOnePerFrame(f, elapsed)
	default:
		s.accumulate(c, f, elapsed)
		s.stepDue(c, f)
	}
}

func (s *Stepper) tickSource() TickSource {
	switch {
	case s.policy == Variable || s.fixedClock():
		return EveryFrame
	case s.policy == OnePerFrame:
		return ByFrame
	}
	return ByClock
}

// fixedClock reports whether every frame runs one tick, at any scale.
func (s *Stepper) fixedClock() bool { return s.policy == OnePerFrame && s.rules.TickCap > 0 }

// accumulate turns real time into ticks that are due.
func (s *Stepper) accumulate(c *Conditions, f *Frame, elapsed time.Duration) {
	if s.catchUp != nil {
		s.earnCredit(c, f, elapsed)
	}
	game := elapsed
	if s.scale != unit {
		game = s.due.scaled(elapsed, s.scale)
		s.totals.adjust(elapsed - game)
	}
	s.due.add(game, s.tickRate)
}

// stepDue runs what CatchUp or Queue allows of the ticks in the accumulator.
func (s *Stepper) stepDue(c *Conditions, f *Frame) {
	most := int64(s.backlog.ticks)
	if s.controls.rare != nil {
		s.holdAtLimit(f, most)
	}
	if c.MostTicks > 0 && s.due.whole > c.MostTicks {
		most = min(most, c.MostTicks)
	}
	if s.due.whole > most {
		s.dropBeyond(f, most)
	}
	due, part := s.due.whole, fractionOf(s.due.part, s.tickRate)

	count := max(due, 0)
	if shortfall := oneTick - part; shortfall <= maxEarly && due >= 0 && due < most && s.absorbsJitter(f) &&
		s.jitter.expects(due, shortfall, int64(s.scale.Apply(f.SmoothDelta)), s.tickRate) {
		count++
		if count > s.ticksAllowed() {
			count, f.Limited = due, true
		}
	}
	if s.policy == Queue {
		count = min(count, 1)
	}
	if s.catchUp != nil {
		count = s.allowTicks(count, due)
	}
	f.TickCount = int(count)
	s.due.whole -= count
	if s.due.whole < 0 && s.controls.held() {
		s.controls.rare.tickLimit.held = false
	}

	alpha := s.jitter.alpha(count, s.due.whole, part)
	if s.holdsTicksBack() {
		// The next tick comes when there is credit for it, so alpha follows the credit.
		alpha = fractionOf(s.catchUp.credit.part, s.tickRate)
	}
	s.showAlpha(f, alpha)
}

// absorbsJitter reports whether the next tick may run early to keep the rhythm.
func (s *Stepper) absorbsJitter(f *Frame) bool {
	switch {
	case s.keepJitter || s.controls.pacing == PaceServer || f.FramesPerTick > 0:
		return false
	case s.host == nil:
		return true
	}
	// Filtered stamps have little noise left, and a tick that is early by more would be seen.
	return s.tickRate.nanos-s.due.part <= wide.Floor(int64(s.scale.Apply(f.SmoothDelta)), s.tickRate.ticks, 16)
}

func (s *Stepper) stepOnePerFrame(f *Frame, elapsed time.Duration) {
	if s.scale == unit && s.due.part == 0 && s.gameTime < math.MaxInt64/2 { // the usual case needs no division
		after := s.timeline.timeNear(s.gameTime+s.step, s.lastTick+1, s.tickRate)
		s.totals.adjust(elapsed - (after - s.gameTime))
		f.TickCount, s.alpha = 1, 0
		return
	}
	before := s.earned(0)
	s.due.addTick(s.scale, s.tickRate)
	s.totals.adjust(elapsed - (s.earned(0) - before))
	if room := s.ticksAllowed(); s.due.whole > room {
		s.totals.pause(s.setDue(room, s.due.part))
		f.Limited = true
	}
	f.TickCount, s.due.whole = int(s.due.whole), 0
	s.showAlpha(f, fractionOf(s.due.part, s.tickRate))
}

// showAlpha sets alpha, which may fall only when a tick has run.
func (s *Stepper) showAlpha(f *Frame, alpha fraction) {
	if f.TickCount > 0 || alpha > s.alpha {
		s.alpha = alpha
	}
}

func (s *Stepper) stepVariable(f *Frame, elapsed time.Duration) {
	kept := min(elapsed, s.backlog.length)
	step, excess := s.due.scaled(kept, s.scale), s.scale.Apply(elapsed-kept)
	if excess > 0 {
		s.drop(f, wide.Ceil(int64(excess), s.tickRate.ticks, s.tickRate.nanos), excess)
	}
	if step > 0 {
		f.TickCount, f.GameDelta = 1, step
		s.timeline = timeline{s.lastTick + 1, wide.Add(s.gameTime, step)}
	}
	s.totals.adjust(elapsed - wide.Add(step, excess))
}

// stepCapped is Destiny's way of counting ticks: the ticks due are limited by Rules.TickCap and not by time, and
// two switches can override the count.
func (s *Stepper) stepCapped(c *Conditions, f *Frame, elapsed time.Duration) {
	facts, queued := &f.Destiny, s.due.whole
	s.accumulate(c, f, elapsed)
	facts.ForcedOne = s.rules.ForceOneTick != nil && s.rules.ForceOneTick.Load()
	if facts.ForcedOne {
		s.overrideDue(queued + 1)
		if s.catchUp != nil {
			s.catchUp.credit.whole++
		}
	}
	facts.Accumulated = uint8(min(s.due.whole-queued, s.rules.TickCap))

	facts.FixedClock = s.fixedClock()
	if facts.FixedClock {
		s.overrideDue(1)
		f.TickCount, s.due.whole = 1, 0 // nothing is interpolated, so alpha stays 0
		return
	}
	s.holdAtLimit(f, s.rules.TickCap)
	s.dropBeyond(f, s.rules.TickCap)
	s.stepDue(c, f)
	if queued > 0 && s.policy == Queue && f.TickCount > 0 {
		f.SkipInput, f.GameDelta = true, s.rules.QueuedStep
	}
}

// overrideDue sets the whole ticks that are due, whatever the clock said.
func (s *Stepper) overrideDue(ticks int64) {
	if extra := ticks - s.due.whole; extra != 0 {
		s.totals.adjust(s.earned(0) - s.earned(extra))
		s.due.whole = ticks
	}
}
