package engine

import (
	"math"
	"time"
)

// tickLimit is the state of SetTickLimit. The zero value is no limit.
type tickLimit struct {
	last int64
	set  bool
	// held is set once a tick beyond the limit has fallen due. The accumulator is then kept
	// just short of that tick, so alpha shows the newest state and no tick counts as owed.
	held bool
}

// SetTickLimit allows no tick with an Index beyond last. A limit of math.MaxInt64 is none.
func (s *Stepper) SetTickLimit(last int64) {
	limit := &s.controls.edit().tickLimit
	limit.last, limit.set = last, last != math.MaxInt64
}

func (c *controls) held() bool { return c.rare != nil && c.rare.tickLimit.held }

// ticksAllowed returns how many more ticks the limit allows.
func (s *Stepper) ticksAllowed() int64 {
	if rare := s.controls.rare; rare != nil && rare.tickLimit.set {
		return max(rare.tickLimit.last, s.lastTick) - s.lastTick
	}
	return math.MaxInt64
}

// waitsAtLimit reports whether time can do nothing until the limit is raised.
func (s *Stepper) waitsAtLimit() bool {
	return s.ticksAllowed() == 0 && (s.controls.held() && s.due.whole == 0 || s.source != ByClock)
}

// release makes the held tick due, once the limit allows it, and returns the part of elapsed that is left to play.
// The held tick uses up one tick's worth of elapsed. Otherwise two ticks would run together.
func (s *Stepper) release(f *Frame, elapsed time.Duration) time.Duration {
	f.Limited = s.ticksAllowed() <= s.due.whole
	if f.Limited || s.scale == 0 {
		return elapsed
	}
	if rest := (accumulator{part: s.due.part, carry: s.due.carry}); elapsed < rest.untilTick(s.scale, s.tickRate) {
		return elapsed
	}
	waited := min(elapsed, s.scale.Undo(s.tickRate.Duration(1)))
	s.totals.pause(waited + s.setDue(s.due.whole+1, 0))
	s.controls.rare.tickLimit.held = false
	if s.catchUp != nil {
		s.catchUp.credit.whole = max(s.catchUp.credit.whole, 1)
	}
	return elapsed - waited
}

// holdAtLimit takes the ticks beyond the tick limit out of the accumulator, and counts their time as paused. most
// is the backlog limit. If more ticks than that are within the tick limit, the game is overloaded and not waiting,
// so the ticks are left to be dropped.
func (s *Stepper) holdAtLimit(f *Frame, most int64) {
	if room := s.ticksAllowed(); s.due.whole > room && (room <= most || f.Limited) {
		s.totals.pause(s.setDue(room, s.tickRate.nanos-1))
		f.Limited, s.controls.rare.tickLimit.held = true, true
	}
}

// setDue sets the accumulator, and returns the game time that this removed from it.
func (s *Stepper) setDue(whole, part int64) time.Duration {
	before := s.earned(0)
	s.due.whole, s.due.part = whole, part
	return before - s.earned(0)
}
