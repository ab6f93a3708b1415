package takt

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// Ledger accounts for all real time up to the latest frame. Under every policy,
//
//	Elapsed == Simulated + Owed + Dropped + Paused + Adjusted
//
// to the nanosecond, until a term stops at the longest Duration, 292 years.
type Ledger struct {
	// Elapsed is the real time since the origin, not counting steps back.
	Elapsed time.Duration
	// Simulated is the game time of the ticks that have run.
	Simulated time.Duration
	// Owed is game time yet to run: the part of a tick that alpha shows, and any
	// whole ticks waiting. It is negative just after a tick has run early. Under
	// [PaceHost] it includes the time that the filter is ahead or behind by.
	Owed time.Duration
	// Dropped is game time given up at the backlog limit.
	Dropped time.Duration
	// Paused is time spent paused, frozen or at the tick limit, and time and ticks forgiven by Reset.
	Paused time.Duration
	// Adjusted is real time less the game time that it was turned into: positive
	// in slow motion, negative in fast-forward. OnePerFrame, Step, Sprint and
	// changes of rate also count here. Without them it is zero.
	Adjusted time.Duration

	// DroppedTicks is the number of ticks in Dropped.
	DroppedTicks int64
	// ClockSteps counts the times that the clock went back.
	ClockSteps int64
}

// books are a Stepper's running totals. Each is added to where it arises and none is
// worked out from the others, so a fault in any of them unbalances the Ledger.
type books struct {
	elapsed, paused, dropped, adjusted time.Duration

	opening      time.Duration // the game clock at the origin
	givenUp      int64         // ticks dropped or forgiven at the present rate
	droppedTicks int64
	clockSteps   int64
}

// Ledger returns the account of time up to the latest frame.
func (s *Stepper) Ledger() Ledger {
	b := &s.books
	return Ledger{
		Elapsed: b.elapsed, Simulated: s.gameTime - b.opening, Owed: s.owed() + s.host.lag(),
		Dropped: b.dropped, Paused: b.paused, Adjusted: b.adjusted,
		DroppedTicks: b.droppedTicks, ClockSteps: b.clockSteps,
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
