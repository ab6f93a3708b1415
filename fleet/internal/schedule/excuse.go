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

// excuseWait takes in a match's wait in the costly lane, which has just ended.
//
// A match on probation waits among the bad ones though its own ticks are short, and a wave of their long
// ticks can outlast a backlog. Probation is counted in ticks that have run, so each drop would prolong it.
// So the match may make up its waits, until it has caught up or has another long tick.
func (s *Schedule[ID]) excuseWait(e *Entry[ID], now time.Duration) {
	if e.weight.lastTick == shortTick && s.costs.shortTicksFit() {
		e.excused = min(e.excused+now-e.joined, longestExcuse)
	}
}

// Excused returns how much longer than usual the match's backlog may be, in a turn that [Schedule.Take] has begun.
func (s *Schedule[ID]) Excused(e *Entry[ID], lane Lane, now time.Duration) time.Duration {
	if lane != Cheap || now >= s.excuse.lapses {
		return e.excused
	}
	return max(s.excuse.length, e.excused)
}
