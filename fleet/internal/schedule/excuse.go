package schedule

import "time"

// excuse is extra backlog that the cheap matches may keep, after long ticks that nobody expected have held them up.
//
// A costly match looks cheap until its first long tick. If many matches have their first together, as when all save
// on the same tick, the cheap matches wait for longer than a backlog allows and would drop ticks. The cause will
// not recur, since those matches are now known to be costly. So the backlog is extended by the time that was lost.
type excuse struct{ length, lapses time.Duration }

const (
	longestExcuse = 2 * time.Second
	// An excuse lasts for ten times its length, which lets workers that are not full catch up.
	excuseLasts = 10
)

// add extends the excuse for one unexpected long tick. A tick as long as a hang is left out, since the usual backlog is the limit for a stall.
func (e *excuse) add(tick time.Duration, cores float64, now time.Duration) {
	if now >= e.lapses {
		e.length = 0
	}
	if tick < HungAfter && e.length < longestExcuse {
		e.length += time.Duration(float64(tick) / max(cores, 1))
		e.lapses = now + excuseLasts*e.length
	}
}

// excuseWait extends a match's own backlog by the time that it has just waited in the costly lane.
//
// A match on probation waits behind other matches' long ticks even when its own have become short, and that wait
// can outlast a backlog. Probation is counted in ticks that have run, so each dropped tick would prolong it.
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
