package timer

import (
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// Length is a number of ticks or a stretch of game time. A negative one counts as zero.
type Length struct {
	n       int64 // ticks or nanoseconds
	inTicks bool
}

// Ticks returns a length of n ticks, however long they turn out to be.
func Ticks(n int64) Length { return Length{n, true} }

// GameTime returns a length of game time, however many ticks that turns out to be.
//
// Few tick lengths are a whole number of nanoseconds, so two allowances are made: a
// tick within a nanosecond of a deadline is on it, and n × Tick.Delta is n ticks.
func GameTime(d time.Duration) Length { return Length{n: int64(d)} }

// Rounding says what becomes of a part of a tick.
type Rounding uint8

// The roundings.
const (
	// Up counts it whole. This is what a timer does, so as never to be early.
	Up Rounding = iota
	// Down leaves it out.
	Down
	// Nearest counts half a tick or more.
	Nearest
)

// InTicks returns the length as ticks of the given rate. A length in game time
// gives zero if the rate is not valid.
func (l Length) InTicks(rate takt.Rate, rounding Rounding) int64 {
	if l.inTicks || l.n <= 0 {
		return max(l.n, 0)
	}
	d, allowed := time.Duration(l.n), time.Duration(slack(l.n, rate.Interval()))
	down := rate.Ticks(wide.Add(d, allowed))
	over := d - rate.Duration(down)
	if rounding == Down || rate.Interval() == 0 || over <= allowed ||
		rounding == Nearest && over+1 < rate.Interval()/2 {
		return down
	}
	return down + 1
}

// InTime returns the length as game time at the given rate, rounded up to a nanosecond.
func (l Length) InTime(rate takt.Rate) time.Duration {
	if l.inTicks {
		return rate.Duration(l.n)
	}
	return time.Duration(max(l.n, 0))
}

// String returns a form like "150 ticks" or "2.5s".
func (l Length) String() string {
	switch {
	case !l.inTicks:
		return time.Duration(l.n).String()
	case l.n == 1:
		return "1 tick"
	}
	return fmt.Sprintf("%d ticks", l.n)
}

// slack returns how many nanoseconds a tick may be from a deadline and still count as on it. Without slack, rounding would
// make a timer fire a whole tick late. Tick.Time is off by up to 1 ns. Tick.Delta is off by up to half of
// one, so a length of n × Delta is off by up to n/2.
func slack(nanos int64, delta time.Duration) int64 {
	step := int64(delta)
	if step <= 0 || nanos%step != 0 {
		return 1
	}
	return min(nanos/step/2, (step-1)/2) + 1
}

// shortestRepeat matches the fastest tick rate, and bounds the firings in a tick.
const shortestRepeat = time.Microsecond

func (l Length) checkRepeats() error {
	if l.n < 1 || !l.inTicks && l.n < int64(shortestRepeat) {
		return fmt.Errorf("period is %v; want at least 1 tick or %v", l, shortestRepeat)
	}
	return nil
}
