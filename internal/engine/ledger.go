package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// Ledger is takt.Ledger.
type Ledger struct {
	Elapsed, Simulated, Owed, Dropped, Paused, Adjusted time.Duration
	Ticks, DroppedTicks, ClockSteps                     int64
}

// totals are a Stepper's running totals. Each is added to where it arises and none is
// worked out from the others, so a fault in any of them unbalances the Ledger.
type totals struct {
	elapsed, paused, dropped, adjusted time.Duration

	opening      *timeline // the tick and the game clock at the origin; nil for a new game, to keep a Stepper small
	discarded    int64     // ticks dropped or forgiven at the present rate
	droppedTicks int64
	clockSteps   int64
}

// Ledger returns the account of time up to the latest frame.
func (s *Stepper) Ledger() Ledger {
	t := &s.totals
	var opening timeline
	if t.opening != nil {
		opening = *t.opening
	}
	return Ledger{
		Elapsed: t.elapsed, Simulated: s.gameTime - opening.time, Owed: s.owed() + s.host.lag() + s.controls.phaseDebt(),
		Dropped: t.dropped, Paused: t.paused, Adjusted: t.adjusted,
		Ticks: s.lastTick - opening.index, DroppedTicks: t.droppedTicks, ClockSteps: t.clockSteps,
	}
}

func (t *totals) pause(d time.Duration) { t.paused = wide.Add(t.paused, d) }

// adjust records real time that became no game time, or if d is negative, game time
// that came from no real time.
func (t *totals) adjust(d time.Duration) { t.adjusted = wide.AddSigned(t.adjusted, d) }

// A tick is seldom a whole number of nanoseconds. So that rounding cannot add up, the
// length of some ticks is always taken as the difference of two running totals.

// earned returns the total length of the ticks since the rate was set, rounded up. It counts the ticks that have
// run, have been discarded or are in the accumulator, and extra more.
func (s *Stepper) earned(extra int64) time.Duration {
	rate := s.tickRate
	whole := wide.Add(wide.AddSigned(s.lastTick-s.timeline.index, s.due.whole+extra), s.totals.discarded)
	if whole < 0 { // a tick ran early just before the rate changed
		return -time.Duration((rate.nanos - s.due.part) / rate.ticks)
	}
	total, _ := wide.MulAddDiv(whole, rate.nanos, s.due.part+rate.ticks-1, rate.ticks)
	return time.Duration(total)
}

// owed returns the game time in the accumulator.
func (s *Stepper) owed() time.Duration {
	return s.earned(0) - s.tickRate.Duration(s.lastTick-s.timeline.index) - s.discardedTime()
}

// discard takes whole ticks out of the accumulator, and returns their length for the caller to record.
func (s *Stepper) discard(ticks int64) time.Duration {
	before := s.discardedTime()
	s.due.whole -= ticks
	s.totals.discarded = wide.Add(s.totals.discarded, ticks)
	return s.discardedTime() - before
}

func (s *Stepper) discardedTime() time.Duration {
	return time.Duration(wide.Floor(s.totals.discarded, s.tickRate.nanos, s.tickRate.ticks))
}
