package quirk

import "time"

// Glider moves a Stepper from the due time of one tick to that of a later one, with no
// frame. It is for package fleet, whose steppers have server pacing and no scale or pause.
// The ticks, the times and the ledger are those that punctual frames would have given.
type Glider interface {
	// Position returns the latest stamp, and the Index of the latest tick.
	Position() (stamp time.Duration, index int64)
	// LastTick returns the latest tick.
	LastTick() Tick
	// Reach returns the last tick that is due by now, the part of the next, and the ticks a
	// second. Unless the loop is skipping ticks, it leaves out those that would be dropped.
	Reach(now time.Duration, skipping bool) (tick int64, fraction, hz float64)
	// DueOf returns when a later tick falls due, or the longest Duration if that is too
	// far off. It ignores a tick rate that no frame has applied yet.
	DueOf(index int64) time.Duration
	// Skip counts as run the ticks up to index that are due by now.
	Skip(index int64, now time.Duration)
	// Steady reports whether Step may be used, until the next control.
	Steady() bool
	// Step runs the next tick, given what NextTick returned. It returns when that tick fell due,
	// and NextTick's new answer. If a frame might drop ticks, it does nothing and the Index is zero.
	Step(planned, now time.Duration) (tick Tick, due, next time.Duration)
}

// Tick is takt.Tick.
type Tick struct {
	Index       int64
	Time, Delta time.Duration
}

// Stepper is a *takt.Stepper, which this package cannot import.
type Stepper interface {
	NextTick() (time.Duration, bool)
}

// GliderOf is set by package takt.
var GliderOf func(Stepper) Glider
