package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// withhold books the parts of a frame's time that the game is not to play, and returns the rest.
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

// skip books the time that passed before a Loop's control resumed or sped up the game.
func (s *Stepper) skip(f *Frame, skipped, paused time.Duration) time.Duration {
	f.Skipped = skipped
	paused = min(paused, skipped)
	s.books.pause(paused)
	s.books.adjust(skipped - paused)
	return skipped
}

// changeTickRate returns the part of elapsed that was spent waiting for a frame at
// the old rate. Played at a faster tick rate, it would come as a burst.
func (s *Stepper) changeTickRate(tickRate, frameRate Rate, elapsed time.Duration) (waited time.Duration) {
	waited = max(min(elapsed, s.frameRate.Duration(1))-frameRate.Duration(1), 0)
	owed := s.owed()
	s.timeline, s.books.givenUp = timeline{s.lastTick, s.gameTime}, 0
	s.due.convert(s.tickRate, tickRate)
	if s.controls.held() { // converting rounds down, and a held tick must stay all but due
		s.due.part = tickRate.nanos - 1
	}
	if s.catchUp != nil {
		s.catchUp.credit.convert(s.tickRate, tickRate)
	}
	s.setRates(tickRate, frameRate)
	// The ticks owed keep their number, and so change their length.
	s.books.adjust(owed - s.owed())
	s.books.adjust(waited)
	return waited
}

func (s *Stepper) setRates(tickRate, frameRate Rate) {
	s.tickRate, s.step = tickRate, tickRate.Interval()
	s.frameRate, s.interval = frameRate, frameRate.Interval()
	s.backlog.stale = true
}

// forgive applies a Reset. It gives up the owed ticks and the part of elapsed beyond
// an ordinary frame, and returns that part.
func (s *Stepper) forgive(f *Frame, elapsed time.Duration) time.Duration {
	ordinary := s.frameRate.Duration(1)
	excess := max(elapsed-ordinary, 0)
	s.books.pause(wide.Add(excess, s.giveUp(max(s.due.whole, 0))))
	s.controls.reset, s.strain, f.Reset = false, strain{}, true
	return excess
}
