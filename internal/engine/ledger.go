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

// books are a Stepper's running totals. Each is added to where it arises and none is
// worked out from the others, so a fault in any of them unbalances the Ledger.
type books struct {
	elapsed, paused, dropped, adjusted time.Duration

	opening      *timeline // the tick and the game clock at the origin; nil for a new game, to keep a Stepper small
	givenUp      int64     // ticks dropped or forgiven at the present rate
	droppedTicks int64
	clockSteps   int64
}

// Ledger returns the account of time up to the latest frame.
func (s *Stepper) Ledger() Ledger {
	b := &s.books
	var opening timeline
	if b.opening != nil {
		opening = *b.opening
	}
	return Ledger{
		Elapsed: b.elapsed, Simulated: s.gameTime - opening.time, Owed: s.owed() + s.host.lag() + s.controls.phaseDebt(),
		Dropped: b.dropped, Paused: b.paused, Adjusted: b.adjusted,
		Ticks: s.lastTick - opening.index, DroppedTicks: b.droppedTicks, ClockSteps: b.clockSteps,
	}
}

func (b *books) pause(d time.Duration) { b.paused = wide.Add(b.paused, d) }

// adjust books real time that became no game time, or if d is negative, game time
// that came from no real time.
func (b *books) adjust(d time.Duration) { b.adjusted = wide.AddSigned(b.adjusted, d) }

// A tick is seldom a whole number of nanoseconds. So that rounding cannot add up, the
// length of some ticks is always taken as the difference of two running totals.

// earned returns the length of all ticks at the present rate: those run, those given
// up, those in the accumulator, and extra more. It is rounded up.
func (s *Stepper) earned(extra int64) time.Duration {
	rate := s.tickRate
	whole := wide.Add(wide.AddSigned(s.lastTick-s.timeline.index, s.due.whole+extra), s.books.givenUp)
	if whole < 0 { // a tick ran early just before the rate changed
		return -time.Duration((rate.nanos - s.due.part) / rate.ticks)
	}
	total, _ := wide.MulAddDiv(whole, rate.nanos, s.due.part+rate.ticks-1, rate.ticks)
	return time.Duration(total)
}

// owed returns the game time in the accumulator.
func (s *Stepper) owed() time.Duration {
	return s.earned(0) - s.tickRate.Duration(s.lastTick-s.timeline.index) - s.givenUpTime()
}

// giveUp takes whole ticks out of the accumulator, and returns their length for the caller to book.
func (s *Stepper) giveUp(ticks int64) time.Duration {
	before := s.givenUpTime()
	s.due.whole -= ticks
	s.books.givenUp = wide.Add(s.books.givenUp, ticks)
	return s.givenUpTime() - before
}

func (s *Stepper) givenUpTime() time.Duration {
	return time.Duration(wide.Floor(s.books.givenUp, s.tickRate.nanos, s.tickRate.ticks))
}
