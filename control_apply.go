package takt

import (
	"time"

	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// advanceControlled decides the ticks of a frame that has controls or conditions to apply.
func (s *Stepper) advanceControlled(c *conditions, f *Frame, elapsed time.Duration) {
	elapsed = s.applyControls(c, f, elapsed)
	switch {
	case f.Paused:
		s.books.pause(elapsed)
	case f.Forced:
		s.books.adjust(elapsed)
	case f.Frozen:
		s.showNewest()
	case s.waitsAtLimit():
		f.Limited = true
		s.books.pause(elapsed)
	case s.controls.held():
		s.applyPolicy(f, s.release(f, elapsed))
	default:
		s.applyPolicy(f, elapsed)
	}
	if f.Forced {
		s.force(f)
	}
	if f.Reset && !s.rules.Version1() {
		f.SmoothDelta = min(f.SmoothDelta, s.frameRate.Duration(1))
	}
}

// applyControls brings the controls into force, and returns how much of the frame's
// real time is left to play. It books the rest. For a frame with no time it changes
// nothing behind a pointer but limit, which lets NextTick run it on a copy.
func (s *Stepper) applyControls(c *conditions, f *Frame, elapsed time.Duration) time.Duration {
	controls, gap := &s.controls, c.Gap
	if s.rules.Replay != nil {
		gap = s.rules.Replay.Gap
	}
	oldFrameRate, added := s.frameRate, elapsed-f.Delta
	f.Paused, f.Forced = controls.stopped(c), s.forcing()
	if !f.Paused {
		elapsed -= s.skip(f, min(gap.Skipped, elapsed), c.paused)
	}
	if !f.Paused && !f.Forced {
		elapsed -= s.freeze(f, elapsed)
	}

	frameRate, _ := s.effectiveFrameRate(c)
	if s.rules.OneRate {
		frameRate = controls.tickRate
	}
	newRates := controls.tickRate != s.tickRate || frameRate != s.frameRate
	if newRates {
		elapsed -= s.changeRates(controls.tickRate, frameRate, elapsed)
	}
	if controls.reset {
		controls.reset, f.Reset = false, true
		elapsed -= s.forgive(elapsed)
	}

	ramping, ramped := controls.scales().ramping(), elapsed
	if f.Paused {
		ramped = 0
	}
	oldScale, waited := s.scale, s.excused(gap.Waited, f.Delta, added)
	s.setScale(controls.scales().advance(ramped))
	if newRates || s.scale != oldScale || s.backlog.widened || waited >= s.backlog.length || gap.Draining {
		s.updateBacklog(f, oldFrameRate, waited, gap)
	}
	controls.changed = f.Paused || f.Forced || ramping || s.backlog.widened || controls.limited() || controls.frozenFor() > 0
	return elapsed
}

// skip books the time that passed before a Loop's control resumed or sped up the game.
func (s *Stepper) skip(f *Frame, skipped, paused time.Duration) time.Duration {
	quirk.OfFrame(&f.Quirks).Skipped = skipped
	paused = min(paused, skipped)
	s.books.pause(paused)
	s.books.adjust(skipped - paused)
	return skipped
}

// changeRates returns the part of elapsed that was spent waiting for a frame at
// the old rate. Played at a faster tick rate, it would come as a burst.
func (s *Stepper) changeRates(tickRate, frameRate Rate, elapsed time.Duration) (waited time.Duration) {
	if tickRate == s.tickRate {
		s.setRates(tickRate, frameRate)
		return 0
	}
	waited = max(min(elapsed, s.frameRate.Duration(1))-frameRate.Duration(1), 0)
	owed := s.owed()
	s.timeline, s.books.givenUp = timeline{s.lastTick, s.gameTime}, 0
	s.due.convert(s.tickRate, tickRate)
	if s.controls.held() {
		s.due.part = tickRate.nanos - 1
	}
	if s.limit != nil {
		s.limit.credit.convert(s.tickRate, tickRate)
	}
	s.setRates(tickRate, frameRate)
	// The ticks owed keep their number, and so change their length.
	s.books.adjust(owed - s.owed())
	s.books.adjust(waited)
	return waited
}

// setScale also notes the usual case, in which a frame can go straight to stepDue.
func (s *Stepper) setScale(scale ratio) {
	s.scale = scale
	s.plain = s.demand.ByTheClock() && scale > 0 && s.limit == nil && s.rules.TickCap == 0
}

func (s *Stepper) setRates(tickRate, frameRate Rate) {
	s.tickRate, s.step = tickRate, tickRate.Interval()
	s.frameRate, s.interval = frameRate, frameRate.Interval()
}

// forgive gives up the owed ticks and the part of elapsed beyond an ordinary
// frame. It returns that part.
func (s *Stepper) forgive(elapsed time.Duration) time.Duration {
	excess := max(elapsed-s.frameRate.Duration(1), 0)
	s.books.pause(wide.Add(excess, s.giveUp(max(s.due.whole, 0))))
	s.strain = strain{}
	return excess
}

// force runs the ticks of a Step or a Sprint. They leave the accumulator alone.
func (s *Stepper) force(f *Frame) {
	rare := s.controls.rare
	f.TickCount = 1
	switch {
	case rare.steps == 0:
		rare.sprint--
	case s.policy == CatchUp:
		count := min(rare.steps, s.room())
		f.TickCount, rare.steps = int(count), rare.steps-count
	default:
		rare.steps--
	}
	s.books.adjust(s.earned(0) - s.earned(int64(f.TickCount)))
}
