package takt

import (
	"time"

	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// applyPolicy decides the ticks of a running frame that is worth elapsed of real time.
func (s *Stepper) applyPolicy(f *Frame, elapsed time.Duration) {
	switch {
	case s.policy == Variable:
		s.stepVariable(f, elapsed)
	case s.destiny:
		s.stepDestiny(f, elapsed)
	case s.scale == 0: // as still as a pause: owed ticks wait too
	case s.policy == OnePerFrame:
		s.due.addTick(s.scale, s.tickRate)
		s.spend(f, s.due.whole)
	default:
		s.due.add(elapsed, s.scale, s.tickRate)
		s.stepDue(f, elapsed)
	}
}

// stepDue runs what CatchUp or Queue allows of the ticks in the accumulator.
func (s *Stepper) stepDue(f *Frame, elapsed time.Duration) {
	s.dropBeyond(f, s.maxOwed)
	due, part := s.due.whole, fractionOf(s.due.part, s.tickRate)

	count := max(due, 0)
	if shortfall := oneTick - part; s.absorb && shortfall <= maxEarly && due >= 0 && due < s.maxOwed &&
		s.cadence.expects(due, shortfall, int64(s.scale.apply(f.SmoothDelta)), s.tickRate) {
		count++
	}
	if s.policy == Queue {
		count = min(count, 1)
	}
	if s.limit != nil {
		count = s.limit.allow(count, due, elapsed, s.frameRate.Duration(1), s.scale, s.tickRate)
	}
	f.TickCount, f.timed = int(count), s.scale > 0
	s.due.whole -= count

	alpha := s.cadence.alpha(count, s.due.whole, part)
	if s.limit != nil && s.due.whole > 0 {
		alpha = fractionOf(s.limit.credit.part, s.tickRate) // credit, not time, brings the next tick
	}
	s.showAlpha(f, alpha)
}

// spend runs count ticks from the accumulator, with no smoothing.
func (s *Stepper) spend(f *Frame, count int64) {
	f.TickCount = int(count)
	s.due.whole -= count
	s.showAlpha(f, fractionOf(s.due.part, s.tickRate))
}

// showAlpha sets alpha, which may fall only when a tick has run.
func (s *Stepper) showAlpha(f *Frame, alpha fraction) {
	if f.TickCount > 0 || alpha > s.alpha {
		s.alpha = alpha
	}
}

// dropBeyond gives up the whole ticks due beyond limit, and keeps the fraction.
func (s *Stepper) dropBeyond(f *Frame, limit int64) {
	if excess := s.due.whole - limit; excess > 0 {
		s.due.whole = limit
		f.DroppedTicks += excess
		s.books.droppedAtRate = wide.Add(s.books.droppedAtRate, excess)
		s.books.droppedTicks = wide.Add(s.books.droppedTicks, excess)
	}
}

func (s *Stepper) stepVariable(f *Frame, elapsed time.Duration) {
	kept := min(elapsed, s.backlog)
	if excess := s.scale.apply(elapsed - kept); excess > 0 {
		f.DroppedTicks = wide.Ceil(int64(excess), s.tickRate.ticks, s.tickRate.nanos)
		s.books.dropped = wide.Add(s.books.dropped, excess)
		s.books.droppedTicks = wide.Add(s.books.droppedTicks, f.DroppedTicks)
	}
	if step := s.due.scaled(kept, s.scale); step > 0 {
		f.TickCount, f.step = 1, step
		s.timeline = timeline{s.lastTick + 1, wide.Add(s.gameTime, step)}
	}
}

// stepDestiny runs the accumulator on every frame, whatever becomes of its count.
// OnePerFrame stands for the fixed clock.
func (s *Stepper) stepDestiny(f *Frame, elapsed time.Duration) {
	facts := quirk.OfFrame(&f.Quirks)
	queued := s.due.whole
	s.due.add(elapsed, s.scale, s.tickRate)
	if facts.ForcedOne = s.forceOne != nil && s.forceOne.Load(); facts.ForcedOne {
		s.due.whole = queued + 1
	}
	facts.Accumulated = uint8(min(s.due.whole-queued, quirk.TickCap))

	if s.policy == OnePerFrame {
		facts.FixedClock = true
		f.TickCount, s.due.whole = 1, 0 // no interpolation, so alpha stays 0
		return
	}
	s.dropBeyond(f, quirk.TickCap)
	s.stepDue(f, elapsed)
	if queued > 0 && s.policy == Queue && f.TickCount > 0 {
		f.SkipInput, f.GameDelta = true, quirk.QueuedStep
	}
}

// force runs the ticks of a Step or a Sprint. They leave the accumulator alone.
func (s *Stepper) force(f *Frame) {
	c := &s.controls
	f.TickCount = 1
	switch {
	case c.steps == 0:
		c.sprint--
	case s.policy == CatchUp:
		f.TickCount, c.steps = int(c.steps), 0
	default:
		c.steps--
	}
}
