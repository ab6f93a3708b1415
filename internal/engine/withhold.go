package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// withhold records the parts of a frame's time that the game is not to play, and returns the rest.
// New rates come into force here, since they say how much of a long frame was a wait.
func (s *Stepper) withhold(c *Conditions, f *Frame, elapsed time.Duration) time.Duration {
	f.Paused, f.Forced = s.controls.stopped(c), s.forcing()
	if c.Skipped > 0 && !f.Paused {
		elapsed -= s.skip(f, min(c.Skipped, elapsed), c.Paused)
	}
	if s.FrozenFor() > 0 && !f.Paused && !f.Forced {
		elapsed -= s.freeze(f, elapsed)
	}
	tickRate, frameRate := s.controls.tickRate, s.controls.tickRate
	if !s.rules.OneRate {
		frameRate = s.effectiveFrameRate(c)
	}
	if tickRate != s.tickRate {
		elapsed -= s.changeTickRate(tickRate, frameRate, elapsed)
	} else if frameRate != s.frameRate {
		s.setRates(tickRate, frameRate)
	}
	if s.controls.reset {
		elapsed -= s.forgive(f, elapsed)
	}
	return elapsed
}

// skip records the time that passed before a Loop's control resumed or sped up the game.
func (s *Stepper) skip(f *Frame, skipped, paused time.Duration) time.Duration {
	f.Skipped = skipped
	paused = min(paused, skipped)
	s.totals.pause(paused)
	s.totals.adjust(skipped - paused)
	return skipped
}

// changeTickRate switches to the new rates, and returns the part of elapsed that is not to be played. That part
// was spent waiting for a frame at the old rate, and would be a burst of ticks at a faster one.
func (s *Stepper) changeTickRate(tickRate, frameRate Rate, elapsed time.Duration) (waited time.Duration) {
	waited = max(min(elapsed, s.frameRate.Duration(1))-frameRate.Duration(1), 0)
	owed := s.owed()
	s.timeline, s.totals.discarded = timeline{s.lastTick, s.gameTime}, 0
	s.due.convert(s.tickRate, tickRate)
	if s.controls.held() { // converting rounds down, and a held tick must stay all but due
		s.due.part = tickRate.nanos - 1
	}
	if s.catchUp != nil {
		s.catchUp.credit.convert(s.tickRate, tickRate)
	}
	s.setRates(tickRate, frameRate)
	// The ticks owed keep their number, and so change their length.
	s.totals.adjust(owed - s.owed())
	s.totals.adjust(waited)
	return waited
}

func (s *Stepper) setRates(tickRate, frameRate Rate) {
	s.tickRate, s.step = tickRate, tickRate.Interval()
	s.frameRate, s.interval = frameRate, frameRate.Interval()
	s.backlog.stale = true
}

// forgive applies a Reset. It discards the owed ticks and the part of elapsed beyond
// an ordinary frame, and returns that part.
func (s *Stepper) forgive(f *Frame, elapsed time.Duration) time.Duration {
	ordinary := s.frameRate.Duration(1)
	excess := max(elapsed-ordinary, 0)
	s.totals.pause(wide.Add(excess, s.discard(max(s.due.whole, 0))))
	s.controls.reset, s.slowness, f.Reset = false, slowness{}, true
	return excess
}
