package match

import (
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// Paused reports whether the match is paused.
func (c *Clock) Paused() bool { return c.paused }

// Stopped reports whether the match has stopped.
func (c *Clock) Stopped() bool { return c.stopped }

// Asleep reports whether the match is skipping ticks.
func (c *Clock) Asleep() bool { return c.wakeIndex != 0 }

// Pause stops game time. Ticks that were already due are kept for afterwards.
func (c *Clock) Pause(now time.Duration) {
	c.freeze(now)
	c.paused = true
}

// Resume ends a pause. Matches that are resumed together would all be due together,
// so the pause counts as a whole number of intervals, and each keeps its phase.
func (c *Clock) Resume(now time.Duration) {
	if c.paused {
		c.holdBack((now - c.frozenAt).Truncate(c.Interval()), &c.heldBack.Paused)
		c.paused, c.backlog.state = false, onTime
	}
}

// Stop ends game time for good.
func (c *Clock) Stop(now time.Duration) {
	c.freeze(now)
	c.stopped = true
}

func (c *Clock) frozen() bool { return c.paused || c.stopped }

func (c *Clock) freeze(now time.Duration) {
	if !c.frozen() {
		c.skipSlept(now)
		c.holdReading(now)
		c.frozenAt = now
	}
}

// until returns the latest time at which the match's own time was running.
func (c *Clock) until(now time.Duration) time.Duration {
	if c.frozen() {
		return c.frozenAt
	}
	return now
}

// SetRate changes the rate from the next tick on. The rate must be valid.
func (c *Clock) SetRate(now time.Duration, rate takt.Rate) {
	if rate == c.rate {
		return
	}
	c.skipSlept(now)
	c.holdReading(now)
	before, after := c.Interval(), rate.Interval()
	waited := c.until(now) - c.delay - c.last.Time
	c.holdBack(waited-waitAtNewRate(waited, before, after), &c.heldBack.Adjusted)

	c.rate, c.origin = rate, markOf(c.last)
	c.next.Time, c.next.Delta = c.timeOf(c.next.Index), after
	c.shortenSleep(before)
}

// waitAtNewRate returns how much of the wait since the last tick counts at a new rate.
// A long wait at a slow rate must not come back as a burst of ticks at a fast one.
func waitAtNewRate(waited, before, after time.Duration) time.Duration {
	switch {
	case waited <= after || after >= before:
		return waited
	case waited < before: // the same part of an interval, so that matches which speed up together stay spread
		return time.Duration(wide.Floor(int64(waited), int64(after), int64(before)))
	default: // the next tick is overdue, and stays as late as it is
		return waited - before + after
	}
}

// SleepUntil skips the ticks before this index. One that is not beyond the next tick ends a sleep.
func (c *Clock) SleepUntil(now time.Duration, index int64) {
	c.skipSlept(now)
	c.wakeIndex = 0
	if index > c.next.Index {
		c.wakeIndex, c.backlog.state = index, onTime
		c.shortenSleep(c.last.Delta) // the rate may have fallen since the tick that the index was worked out from
	}
}

// shortenSleep keeps a sleep from lasting longer than was meant, if it was counted in
// ticks of a shorter interval. It rounds down, since a match that wakes early can sleep again.
func (c *Clock) shortenSleep(countedIn time.Duration) {
	if c.Asleep() && c.wakeIndex != math.MaxInt64 && countedIn < c.Interval() {
		ticks := wide.Floor(c.wakeIndex-c.last.Index, int64(countedIn), int64(c.Interval()))
		c.wakeIndex = c.last.Index + max(ticks, 1)
	}
}

// skipSlept counts as run the ticks that a sleep has skipped so far.
func (c *Clock) skipSlept(now time.Duration) {
	if !c.Asleep() || c.frozen() {
		return
	}
	if index := min(c.last.Index+c.dueBy(now), c.wakeIndex-1); index > c.last.Index {
		c.moveTo(index)
	}
}
