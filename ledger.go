package takt

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// Ledger accounts for all real time up to the latest frame. Under every policy,
//
//	Elapsed == Simulated + Owed + Dropped + Paused + Adjusted
//
// to the nanosecond. Each term stops at the longest Duration, 292 years.
type Ledger struct {
	// Elapsed is the real time since the origin, not counting steps back.
	Elapsed time.Duration
	// Simulated is the game time of the ticks that have run.
	Simulated time.Duration
	// Owed is game time yet to run: the part of a tick that alpha shows, and any
	// whole ticks waiting. It is negative just after a tick has run early.
	Owed time.Duration
	// Dropped is game time given up at the backlog limit.
	Dropped time.Duration
	// Paused is time spent paused, and time forgiven by Reset.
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

// books is what a Stepper keeps in order to draw up a Ledger.
type books struct {
	elapsed, paused time.Duration
	opening         time.Duration // the game clock at the origin
	dropped         time.Duration // before the present rate
	droppedAtRate   int64         // ticks, at the present rate
	droppedTicks    int64
	clockSteps      int64
}

// Ledger returns the account of time up to the latest frame.
func (s *Stepper) Ledger() Ledger {
	b, rate := &s.books, s.tickRate
	l := Ledger{
		Elapsed:      b.elapsed,
		Simulated:    s.gameTime - b.opening,
		Dropped:      b.dropped,
		Paused:       b.paused,
		DroppedTicks: b.droppedTicks,
		ClockSteps:   b.clockSteps,
	}
	// All three terms are cut from one exact total, so their rounding cancels.
	run := s.lastTick - s.timeline.index
	dropped := time.Duration(wide.Floor(b.droppedAtRate, rate.nanos, rate.ticks))
	l.Dropped = wide.Add(l.Dropped, dropped)
	if whole := wide.Add(run+s.due.whole, b.droppedAtRate); whole >= 0 {
		total, _ := wide.MulAddDiv(whole, rate.nanos, s.due.part+rate.ticks-1, rate.ticks)
		l.Owed = time.Duration(total) - rate.Duration(run) - dropped
	} else {
		l.Owed = -time.Duration((rate.nanos - s.due.part) / rate.ticks)
	}
	l.Adjusted = l.Elapsed - l.Simulated - l.Owed - l.Dropped - l.Paused
	return l
}

// closeRate turns the ticks dropped at a rate into time, before the rate changes.
func (b *books) closeRate(rate Rate) {
	b.dropped = wide.Add(b.dropped, time.Duration(wide.Floor(b.droppedAtRate, rate.nanos, rate.ticks)))
	b.droppedAtRate = 0
}
