package engine

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Rate is the ratio behind a takt.Rate, which documents the methods that they share.
type Rate struct {
	// A valid rate is so many ticks in so many nanoseconds, in lowest terms. One
	// out of range keeps its numerator in ticks and ^denominator in nanos.
	ticks, nanos int64
}

const (
	nanosPerSecond = int64(time.Second)
	maxNanos       = 1 << 61 // leaves room to add two remainders
	rateRange      = "from 1/3600 Hz (one an hour) to 1000000 Hz"

	// MaxHz is the highest rate.
	MaxHz = 1_000_000
	// MaxSeconds is the interval of the lowest.
	MaxSeconds = 3600
)

// Every returns the rate of one per interval.
func Every(interval time.Duration) Rate { return Ratio(nanosPerSecond, int64(interval)) }

// Ratio returns the rate of num in den seconds.
func Ratio(num, den int64) Rate {
	invalid := Rate{num, ^den}
	if den < 0 {
		invalid = Rate{min(num, -num), ^-max(den, -math.MaxInt64)}
	}
	if num <= 0 || den <= 0 || wide.Ceil(num, 1, den) > MaxHz || wide.Ceil(den, 1, num) > MaxSeconds {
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

// ParseRate reads a frequency or an interval.
func ParseRate(text string) (Rate, error) {
	rate, ok := parseRate(strings.TrimSpace(text))
	if !ok {
		return Rate{}, fmt.Errorf("takt: %q is not a rate; want a form like 60, 59.94, 60000/1001 or 33366us, %s", text, rateRange)
	}
	if !rate.Valid() {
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
	if !r.Valid() {
		return 0
	}
	num, den := r.Ratio()
	return float64(num) / float64(den)
}

// Ratio returns the rate as num in den seconds, in lowest terms.
func (r Rate) Ratio() (num, den int64) {
	if !r.Valid() {
		return 0, 1
	}
	common := gcd(r.nanos, nanosPerSecond)
	return r.ticks * (nanosPerSecond / common), r.nanos / common
}

// Interval returns the time between ticks, to the nearest nanosecond. Sums of
// it drift; use [Rate.Duration].
func (r Rate) Interval() time.Duration {
	if !r.Valid() {
		return 0
	}
	return time.Duration((r.nanos + r.ticks/2) / r.ticks)
}

// Duration returns when tick n is due: n/rate, rounded up to a nanosecond. It is
// zero for a negative n, and stops at the longest Duration.
func (r Rate) Duration(n int64) time.Duration {
	if !r.Valid() || n <= 0 {
		return 0
	}
	return time.Duration(wide.Ceil(n, r.nanos, r.ticks))
}

// Ticks returns how many whole ticks fit in d, so r.Ticks(r.Duration(n)) is n.
// It is zero for a negative d.
func (r Rate) Ticks(d time.Duration) int64 {
	if !r.Valid() || d <= 0 {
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
	case r.Valid() && r.ticks == 1:
		return r.Interval().String()
	case r.nanos < 0 && num == nanosPerSecond:
		return time.Duration(den).String()
	case r.nanos < 0 && num == -nanosPerSecond:
		return time.Duration(-den).String()
	}
	return fmt.Sprintf("%d/%dHz", num, den)
}

// Cycle returns the rate as so many ticks in so many nanoseconds, in lowest terms.
func (r Rate) Cycle() (ticks, nanoseconds int64) {
	if !r.Valid() {
		return 0, 0
	}
	return r.ticks, r.nanos
}

// Valid reports whether r is set and in range.
func (r Rate) Valid() bool { return r.nanos > 0 }

// Check returns an error that names the field, unless r is valid.
func (r Rate) Check(field string) error {
	if !r.Valid() {
		return fmt.Errorf("takt: %s is %v; want %s", field, r, rateRange)
	}
	return nil
}

// Or returns r, or fallback if r is not set.
func (r Rate) Or(fallback Rate) Rate {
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
