package match

import (
	"cmp"
	"time"
)

// backlog decides how many overdue ticks a match keeps.
//
// A backlog lets a match make up the ticks of a stall. In an overload the ticks are never made up, and the backlog only makes
// every tick late. So a backlog that has not shrunk for a second is shed: the match then keeps only two overdue ticks.
//
// Shedding ends as soon as the match's lateness falls, which the second of those ticks makes possible. If shedding lasted until
// the drops had stopped, it would never end: every short wait would drop a tick, and each drop would prolong the shedding.
type backlog struct {
	limit time.Duration // the user's own, which is never shed; zero for the default
	state backlogState
	// peak is the greatest lateness since the backlog last shrank. While shedding, it is the last tick's.
	peak     time.Duration
	shrankAt time.Duration
}

type backlogState uint8

const (
	onTime backlogState = iota
	behind
	shedding
)

const (
	defaultBacklog = 250 * time.Millisecond
	// A backlog is shed unless it shrinks by leastProgress in every shedAfter.
	leastProgress, shedAfter = 20 * time.Millisecond, time.Second
)

// IsLate is a fleet's one definition of "late": a tick has waited so long that the next is due too.
// A frame has a far smaller tolerance, since the eye sees the delay. A server's tick only has to keep its rate.
func IsLate(waited, interval time.Duration) bool { return waited >= interval }

// follow updates the state from the lateness of the next tick. A match is on time while that is under an interval plus the excused time.
func (b *backlog) follow(now, late, interval, excused time.Duration) {
	shrunk, stalled := late <= b.peak-leastProgress, late > b.peak+defaultBacklog
	switch {
	case b.limit != 0:
	case b.state == shedding && late > b.peak:
		b.peak = late
	case !IsLate(late-excused, interval):
		b.state = onTime
	case b.state != behind || shrunk || stalled:
		b.state, b.peak, b.shrankAt = behind, late, now
	case now-b.shrankAt >= shedAfter+excused:
		b.state, b.peak = shedding, late
	default:
		b.peak = max(b.peak, late)
	}
}

// mostOwed returns how many ticks may be waiting: at least one.
func (c *Clock) mostOwed(excused time.Duration) int64 {
	most := c.rate.Ticks(cmp.Or(c.backlog.limit, defaultBacklog+excused)-1) + 1
	if c.backlog.state == shedding {
		return min(most, 2)
	}
	return most
}

// dropBeyondBacklog drops the overdue ticks that the backlog has no room for, and returns their number.
// No index is skipped: game time falls behind real time instead.
func (c *Clock) dropBeyondBacklog(now, excused time.Duration) int64 {
	excess := c.dueBy(now) - c.mostOwed(excused)
	if excess <= 0 {
		return 0
	}
	length := min(c.rate.Duration(excess), now-c.Due()) // rounding must not put the next tick in the future
	c.holdBack(length, &c.heldBack.Dropped)
	c.heldBack.DroppedTicks += excess
	c.backlog.peak -= length // a drop is no progress
	return excess
}
