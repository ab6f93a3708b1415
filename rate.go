package takt

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Rate is an exact frequency, from one an hour to 1 MHz. Equal rates compare
// equal with ==.
//
// The zero Rate means "not set". A Rate made from a value out of range, such as
// Hz(0), remembers that value: whatever it is given to returns an error that
// names it, and its conversions return zero.
type Rate engine.Rate

// Hz returns the rate of n a second.
func Hz(n int) Rate { return Ratio(int64(n), 1) }

// Every returns the rate of one per interval.
func Every(interval time.Duration) Rate { return Rate(engine.Every(interval)) }

// Ratio returns the rate of num in den seconds: NTSC's is Ratio(60000, 1001).
// A denominator above two billion, in lowest terms, may be refused as too fine.
func Ratio(num, den int64) Rate { return Rate(engine.Ratio(num, den)) }

// ParseRate reads a frequency ("60", "59.94", "60000/1001", "144Hz") or an
// interval ("33366us"). A decimal is taken exactly: 59.94 is 2997/50.
func ParseRate(text string) (Rate, error) {
	rate, err := engine.ParseRate(text)
	return Rate(rate), err
}

// Hz returns the rate per second, for display and for arithmetic that need not be exact.
func (r Rate) Hz() float64 { return r.inner().Hz() }

// Ratio returns the rate as num in den seconds, in lowest terms.
func (r Rate) Ratio() (num, den int64) { return r.inner().Ratio() }

// Interval returns the time between ticks, to the nearest nanosecond. Sums of
// it drift; use [Rate.Duration].
func (r Rate) Interval() time.Duration { return r.inner().Interval() }

// Duration returns when tick n is due: n/rate, rounded up to a nanosecond. It is
// zero for a negative n, and stops at the longest Duration.
func (r Rate) Duration(n int64) time.Duration { return r.inner().Duration(n) }

// Ticks returns how many whole ticks fit in d, so r.Ticks(r.Duration(n)) is n.
// It is zero for a negative d.
func (r Rate) Ticks(d time.Duration) int64 { return r.inner().Ticks(d) }

// Cycle returns the shortest time that holds a whole number of ticks, and that number: 3 ticks in 50 ms at 60 Hz.
func (r Rate) Cycle() (ticks int64, length time.Duration) {
	ticks, nanoseconds := r.inner().Cycle()
	return ticks, time.Duration(nanoseconds)
}

// String returns the rate in a form that [ParseRate] reads back exactly:
// "60Hz", "60000/1001Hz" or "33.366ms".
func (r Rate) String() string { return r.inner().String() }

// MarshalText writes the rate as String does, and the zero Rate as nothing.
func (r Rate) MarshalText() ([]byte, error) {
	if r == (Rate{}) {
		return nil, nil
	}
	return []byte(r.String()), r.check("rate")
}

// UnmarshalText reads what MarshalText wrote, or anything that [ParseRate] reads.
func (r *Rate) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*r = Rate{}
		return nil
	}
	rate, err := ParseRate(string(text))
	if err == nil {
		*r = rate
	}
	return err
}

func (r Rate) inner() engine.Rate { return engine.Rate(r) }

func (r Rate) check(field string) error { return r.inner().Check(field) }
