package engine

import (
	"time"
)

// slowness decides Frame.RunningSlowly. One hitch must not set the flag, and one good frame must not clear it. So
// slowness is a leaky bucket, which frames that are over 1/16 too long fill and other frames drain. The level has
// a ceiling, so the flag clears after the same delay however long the overload lasted.
type slowness struct {
	level int32 // in nanoseconds
	slow  bool
}

const (
	slownessPerFrame = 100 * time.Millisecond // so one hitch cannot reach slownessToSet
	slownessToSet    = 250 * time.Millisecond
	slownessCeiling  = 500 * time.Millisecond
)

// judgeSlowness sets the frame's RunningSlowly.
func (s *Stepper) judgeSlowness(c *Conditions, f *Frame) {
	ordinary := s.interval
	if c.Interval > 0 {
		ordinary = c.Interval
	}
	ordinary = max(ordinary, s.step)
	took := f.Delta + c.Ahead
	if s.host != nil && f.DroppedTicks == 0 { // a slow display is not the game's fault
		took = c.Work
	}
	overran := took > ordinary+ordinary/16
	owing := s.due.whole > 0 && s.policy != Queue && s.scale > 0
	dropping := f.DroppedTicks > 0 // such a frame may well be on time
	running := !f.Paused && !f.Forced && !f.Reset
	f.RunningSlowly = s.slowness.update(f.Delta, running && (overran || owing || dropping))
}

func (s *slowness) update(delta time.Duration, late bool) bool {
	level := time.Duration(s.level)
	if late {
		level += min(delta, slownessPerFrame)
		if s.slow || level >= slownessToSet {
			s.slow, level = true, slownessCeiling
		}
	} else {
		level = max(level-delta, 0)
		s.slow = s.slow && level > 0
	}
	s.level = int32(level)
	return s.slow
}
