package takt

import "time"

// tickFit works out how many ticks fit in a frame at Config.MinFrameRate. It goes by the
// lesser of the last two costs, so that one slow tick or draw drops nothing.
type tickFit struct {
	longest    time.Duration // frame; zero if there is no least rate
	tick, rest [2]time.Duration
}

// after takes in the frame that has ended, and returns the most ticks for the next, or 0 for any number.
func (t *tickFit) after(f *Frame, timing *Timing) int64 {
	t.rest = [2]time.Duration{timing.Draw, t.rest[0]}
	if f.TickCount > 0 {
		t.tick = [2]time.Duration{timing.Update / time.Duration(f.TickCount), t.tick[0]}
	}
	tick := min(t.tick[0], t.tick[1])
	if tick <= 0 {
		return 0
	}
	return max(int64((t.longest-min(t.rest[0], t.rest[1]))/tick), 1)
}

// fitTicks sets the most ticks for the frames to come, or 0 for any number.
func (s *Stepper) fitTicks(most int64) {
	if s.controls.rare == nil {
		s.controls.edit()
	}
	s.controls.rare.fit = most
}

// fitted returns the most ticks that may be due, given the backlog's limit.
func (s *Stepper) fitted(most int64) int64 {
	fit := s.controls.rare.fit
	if s.rules.Replay != nil {
		fit = s.rules.Replay.Fit
	}
	if fit > 0 && s.due.whole > fit && s.policy == CatchUp && s.limit == nil {
		return min(fit, most)
	}
	return most
}
