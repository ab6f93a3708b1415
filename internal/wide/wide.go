// Package wide multiplies and divides through 128 bits. Nanoseconds times the
// numerator of 60000/1001 overflow 64 bits in 43 hours.
package wide

import (
	"math"
	"math/bits"
)

// MulAddDiv returns the quotient and remainder of (a×b + add) / div, for
// non-negative arguments and div > 0. A quotient too large for an int64 is
// returned as math.MaxInt64 with no remainder.
func MulAddDiv(a, b, add, div int64) (quotient, remainder int64) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	lo, carry := bits.Add64(lo, uint64(add), 0)
	hi += carry
	if hi >= uint64(div) {
		return math.MaxInt64, 0
	}
	q, r := bits.Div64(hi, lo, uint64(div))
	if q > math.MaxInt64 {
		return math.MaxInt64, 0
	}
	return int64(q), int64(r)
}

// Floor returns a×b / div, rounded down.
func Floor(a, b, div int64) int64 {
	q, _ := MulAddDiv(a, b, 0, div)
	return q
}

// Ceil returns a×b / div, rounded up.
func Ceil(a, b, div int64) int64 {
	q, _ := MulAddDiv(a, b, div-1, div)
	return q
}

// Add returns a + b for b ≥ 0, or math.MaxInt64 if that overflows.
func Add[T ~int64](a, b T) T {
	if sum := a + b; sum >= a {
		return sum
	}
	return math.MaxInt64
}

// AddSigned returns a + b, or the nearest int64 if that overflows.
func AddSigned[T ~int64](a, b T) T {
	sum := a + b
	switch {
	case sum < a == (b < 0):
		return sum
	case b < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}

// Mul returns a × b for non-negative arguments, or math.MaxInt64 if that overflows.
func Mul[T ~int64](a T, b int) T {
	if hi, lo := bits.Mul64(uint64(a), uint64(b)); hi == 0 && lo <= math.MaxInt64 {
		return T(lo)
	}
	return math.MaxInt64
}
