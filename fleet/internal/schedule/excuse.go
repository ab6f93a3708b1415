package schedule

import "time"

// excuse is the time that cheap ticks have lately lost behind long ones that came unannounced.
//
// Nothing tells a bad match before its first long tick. If many have their first together, as when all
// save on the same tick, they hold up the healthy for longer than a backlog allows. That is the fleet's
// doing, and it will not happen twice, so the healthy may make up that time as well.
type excuse struct{ length, lapses time.Duration }

const (
	longestExcuse = 2 * time.Second
	// An excuse lasts for so many times its length, in which workers that are not full can catch up.
	excuseLasts = 10
)

// add takes in such a tick. One that lasts as long as a hang is a stall, which has its own limit.
func (e *excuse) add(tick time.Duration, cores float64, now time.Duration) {
	if now >= e.lapses {
		e.length = 0
	}
	if tick < HungAfter && e.length < longestExcuse {
		e.length += time.Duration(float64(tick) / max(cores, 1))
		e.lapses = now + excuseLasts*e.length
	}
}

// Excused returns how much longer than usual the backlog of a match in this lane may be.
func (s *Schedule[ID]) Excused(lane Lane, now time.Duration) time.Duration {
	if lane != Cheap || now >= s.excuse.lapses {
		return 0
	}
	return s.excuse.length
}
