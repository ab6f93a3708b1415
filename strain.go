package takt

import "time"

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
