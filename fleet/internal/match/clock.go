// Package match holds what one match of a fleet owns: its clock, its mailbox and its saved form.
// It reads no time and takes no lock. The fleet passes in the time, and holds its own lock.
package match

import (
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// Never is the due time of a match that has no tick to come.
const Never time.Duration = math.MaxInt64

// Clock tells when a match's ticks are due, and what their game time is.
//
// A tick's game time follows from its index and the rate, and the tick is due at that time plus a delay.
// Whatever holds the game back, such as a pause or a dropped tick, adds the same length to
// the delay and to one term of the ledger. So the ledger always balances.
type Clock struct {
	rate takt.Rate
	// origin is the tick from which game time is counted at this rate. Adding up rounded intervals would drift.
	origin     mark
	last, next takt.Tick
	delay      time.Duration
	backlog    backlog
	wakeIndex  int64 // the tick that ends a sleep, or 0 if the match is awake

	paused, stopped bool
	suspended       bool // it has stopped only to go on in another fleet

	// An ordinary tick does not use the rest.
	frozenAt time.Duration // when it was paused or stopped
	opening  mark          // the tick before the first that this clock has run
	heldBack heldBack
	readings readings
}

// mark is a tick's index and game time.
type mark struct {
	Index int64
	Time  time.Duration
}

func markOf(tick takt.Tick) mark { return mark{tick.Index, tick.Time} }

// heldBack is the terms of the ledger that make up the delay.
type heldBack struct {
	Dropped, Paused, Adjusted time.Duration
	DroppedTicks              int64
}

// New returns a clock whose first tick follows last. Call [Clock.Start] before using it.
// A maxBacklog of zero gives the default.
func New(rate takt.Rate, last takt.Tick, maxBacklog time.Duration) Clock {
	c := Clock{rate: rate, backlog: backlog{limit: maxBacklog}}
	if last.Time != 0 && last.Time != rate.Duration(last.Index) {
		c.origin = markOf(last)
	}
	c.next.Delta = rate.Interval()
	c.moveTo(last.Index)
	c.opening = markOf(c.last)
	return c
}

// Start puts the first tick one interval after lastDue.
func (c *Clock) Start(lastDue time.Duration) { c.delay = lastDue - c.last.Time }

// Rate returns the rate of the ticks to come.
func (c *Clock) Rate() takt.Rate { return c.rate }

// Interval returns the Delta of the ticks to come.
func (c *Clock) Interval() time.Duration { return c.next.Delta }

// Due returns when the match next wants to tick, or [Never].
func (c *Clock) Due() time.Duration {
	switch {
	case c.frozen():
		return Never
	case !c.Asleep():
		return c.next.Time + c.delay
	}
	wakeTime := c.timeOf(c.wakeIndex)
	if wakeTime == Never {
		return Never
	}
	return wide.AddSigned(wakeTime, c.delay)
}

// Next returns the tick to run, for a match that is due. It ends a sleep, and first drops the ticks
// that the backlog has no room for. The default backlog is longer by the excused time.
//
// The tick may yet be withdrawn, so it does not count until [Clock.Advance].
func (c *Clock) Next(now, excused time.Duration) (tick takt.Tick, due time.Duration, dropped int64) {
	if c.Asleep() {
		c.skipSlept(now)
		c.wakeIndex = 0
	}
	due = c.Due()
	if late := now - due; IsLate(late, c.Interval()) || c.backlog.state != onTime {
		c.backlog.follow(now, late, c.Interval(), excused)
		dropped = c.dropBeyondBacklog(now, excused)
		due = c.Due()
	}
	return c.next, due, dropped
}

// Advance counts as run the tick that [Clock.Next] has returned.
func (c *Clock) Advance() {
	c.last = c.next
	c.next.Index++
	c.next.Time = c.timeOf(c.next.Index)
}

// Last returns the latest tick, counting those that a sleep has skipped by now.
func (c *Clock) Last(now time.Duration) takt.Tick {
	c.skipSlept(now)
	return c.last
}

// Owed returns how many ticks the match is waiting to run. Those after the end of a sleep count, even if it has yet to wake.
func (c *Clock) Owed(now time.Duration) int64 {
	if c.frozen() || c.Asleep() && now < c.Due() {
		return 0
	}
	c.skipSlept(now)
	return c.dueBy(now)
}

// Dropped returns how many ticks have been dropped so far.
func (c *Clock) Dropped() int64 { return c.heldBack.DroppedTicks }

// Opening returns the tick that the clock started from, with the Delta of the present rate.
func (c *Clock) Opening() takt.Tick {
	return takt.Tick{Index: c.opening.Index, Time: c.opening.Time, Delta: c.Interval()}
}

// Ledger returns the account of time up to the latest tick that has fallen due.
func (c *Clock) Ledger(now time.Duration) takt.Ledger {
	c.skipSlept(now)
	held := c.heldBack
	l := takt.Ledger{Dropped: held.Dropped, Paused: held.Paused, Adjusted: held.Adjusted, DroppedTicks: held.DroppedTicks}
	l.Ticks, l.Simulated = c.last.Index-c.opening.Index, c.last.Time-c.opening.Time
	l.Owed = c.timeOf(c.last.Index+c.dueBy(c.until(now))) - c.last.Time
	l.Elapsed = l.Simulated + l.Owed + l.Dropped + l.Paused + l.Adjusted
	return l
}

func (c *Clock) timeOf(index int64) time.Duration {
	return wide.Add(c.origin.Time, c.rate.Duration(index-c.origin.Index))
}

// dueBy returns how many ticks after the last have fallen due by a time.
func (c *Clock) dueBy(at time.Duration) int64 {
	return c.origin.Index + c.rate.Ticks(at-c.delay-c.origin.Time) - c.last.Index
}

// moveTo makes the tick with this index the last.
func (c *Clock) moveTo(index int64) {
	c.next.Index, c.next.Time = index, c.timeOf(index)
	c.Advance()
}

// holdBack delays every later tick by length, and adds length to a term of the ledger.
func (c *Clock) holdBack(length time.Duration, term *time.Duration) {
	c.delay += length
	*term += length
}
