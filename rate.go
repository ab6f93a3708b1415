package takt

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Rate is an exact frequency, from one an hour to 1 MHz. Equal rates compare
// equal with ==.
//
// The zero Rate means "not set". A Rate made from a value out of range, such as
// Hz(0), remembers that value: whatever it is given to returns an error that
// names it, and its conversions return zero.
type Rate struct {
	// A valid rate is so many ticks in so many nanoseconds, in lowest terms. One
	// out of range keeps its numerator in ticks and ^denominator in nanos.
	ticks, nanos int64
}

const (
	nanosPerSecond = int64(time.Second)
	maxHz          = 1_000_000
	maxSeconds     = 3600    // between ticks
	maxNanos       = 1 << 61 // leaves room to add two remainders
	rateRange      = "from 1/3600 Hz (one an hour) to 1000000 Hz"
)

// Hz returns the rate of n a second.
func Hz(n int) Rate { return Ratio(int64(n), 1) }

// Every returns the rate of one per interval.
func Every(interval time.Duration) Rate { return Ratio(nanosPerSecond, int64(interval)) }

// Ratio returns the rate of num in den seconds: NTSC's is Ratio(60000, 1001).
// A denominator above two billion, in lowest terms, may be refused as too fine.
func Ratio(num, den int64) Rate {
	invalid := Rate{num, ^den}
	if den < 0 {
		invalid = Rate{min(num, -num), ^-max(den, -math.MaxInt64)}
	}
	if num <= 0 || den <= 0 || wide.Ceil(num, 1, den) > maxHz || wide.Ceil(den, 1, num) > maxSeconds {
		return invalid
	}
	common := gcd(num, den)
	num, den = num/common, den/common
	common = gcd(num, nanosPerSecond)
	nanos := wide.Floor(den, nanosPerSecond/common, 1)
	if nanos > maxNanos {
		return invalid
	}
	return Rate{num / common, nanos}
}

// ParseRate reads a frequency ("60", "59.94", "60000/1001", "144Hz") or an
// interval ("33366us"). A decimal is taken exactly: 59.94 is 2997/50.
func ParseRate(text string) (Rate, error) {
	rate, ok := parseRate(strings.TrimSpace(text))
	if !ok {
		return Rate{}, fmt.Errorf("takt: %q is not a rate; want a form like 60, 59.94, 60000/1001 or 33366us, %s", text, rateRange)
	}
	if !rate.valid() {
		return Rate{}, fmt.Errorf("takt: rate %q is out of range; want %s", text, rateRange)
	}
	return rate, nil
}

func parseRate(text string) (Rate, bool) {
	number := strings.TrimSpace(strings.TrimSuffix(strings.ToLower(text), "hz"))
	if top, bottom, ok := strings.Cut(number, "/"); ok {
		num, numErr := strconv.ParseInt(top, 10, 64)
		den, denErr := strconv.ParseInt(bottom, 10, 64)
		return Ratio(num, den), numErr == nil && denErr == nil
	}
	whole, decimals, _ := strings.Cut(number, ".")
	if num, err := strconv.ParseInt(whole+decimals, 10, 64); err == nil && len(decimals) <= 9 && !strings.ContainsAny(decimals, "+-") {
		den := int64(1)
		for range decimals {
			den *= 10
		}
		return Ratio(num, den), true
	}
	interval, err := time.ParseDuration(text)
	return Every(interval), err == nil
}

// Hz returns the rate per second, for display and for arithmetic that need not be exact.
func (r Rate) Hz() float64 {
	if !r.valid() {
		return 0
	}
	num, den := r.Ratio()
	return float64(num) / float64(den)
}

// Ratio returns the rate as num in den seconds, in lowest terms.
func (r Rate) Ratio() (num, den int64) {
	if !r.valid() {
		return 0, 1
	}
	common := gcd(r.nanos, nanosPerSecond)
	return r.ticks * (nanosPerSecond / common), r.nanos / common
}

// Interval returns the time between ticks, to the nearest nanosecond. Sums of
// it drift; use [Rate.Duration].
func (r Rate) Interval() time.Duration {
	if !r.valid() {
		return 0
	}
	return time.Duration((r.nanos + r.ticks/2) / r.ticks)
}

// Duration returns when tick n is due: n/rate, rounded up to a nanosecond. It is
// zero for a negative n, and stops at the longest Duration.
func (r Rate) Duration(n int64) time.Duration {
	if !r.valid() || n <= 0 {
		return 0
	}
	return time.Duration(wide.Ceil(n, r.nanos, r.ticks))
}

// Ticks returns how many whole ticks fit in d, so r.Ticks(r.Duration(n)) is n.
// It is zero for a negative d.
func (r Rate) Ticks(d time.Duration) int64 {
	if !r.valid() || d <= 0 {
		return 0
	}
	return wide.Floor(int64(d), r.ticks, r.nanos)
}

// String returns the rate in a form that [ParseRate] reads back exactly:
// "60Hz", "60000/1001Hz" or "33.366ms".
func (r Rate) String() string {
	num, den := r.Ratio()
	if r.nanos < 0 {
		num, den = r.ticks, ^r.nanos
	}
	switch {
	case den == 1:
		return fmt.Sprintf("%dHz", num)
	case r.valid() && r.ticks == 1:
		return r.Interval().String()
	case r.nanos < 0 && num == nanosPerSecond:
		return time.Duration(den).String()
	case r.nanos < 0 && num == -nanosPerSecond:
		return time.Duration(-den).String()
	}
	return fmt.Sprintf("%d/%dHz", num, den)
}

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

func (r Rate) valid() bool { return r.nanos > 0 }

func (r Rate) check(field string) error {
	if !r.valid() {
		return fmt.Errorf("takt: %s is %v; want %s", field, r, rateRange)
	}
	return nil
}

// or returns r, or fallback if r is not set.
func (r Rate) or(fallback Rate) Rate {
	if r == (Rate{}) {
		return fallback
	}
	return r
}

// floorInterval is the interval that never spans more than one tick.
func (r Rate) floorInterval() time.Duration { return time.Duration(r.nanos / r.ticks) }

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
