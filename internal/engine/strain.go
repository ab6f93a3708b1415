package engine

import (
	"time"
)

// strain decides whether the game is running slowly. It is a level that late
// frames fill and punctual frames drain. The level has a ceiling, so the flag
// clears after the same delay however long the overload lasted.
type strain struct {
	level int32 // in nanoseconds
	slow  bool
}

const (
	strainPerFrame = 100 * time.Millisecond // so one hitch cannot reach strainToSet
	strainToSet    = 250 * time.Millisecond
	strainCeiling  = 500 * time.Millisecond
)

// judgeStrain sets the frame's RunningSlowly.
func (s *Stepper) judgeStrain(c *Conditions, f *Frame) {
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
	f.RunningSlowly = s.strain.update(f.Delta, running && (overran || owing || dropping))
}

func (s *strain) update(delta time.Duration, late bool) bool {
	level := time.Duration(s.level)
	if late {
		level += min(delta, strainPerFrame)
		if s.slow || level >= strainToSet {
			s.slow, level = true, strainCeiling
		}
	} else {
		level = max(level-delta, 0)
		s.slow = s.slow && level > 0
	}
	s.level = int32(level)
	return s.slow
}
