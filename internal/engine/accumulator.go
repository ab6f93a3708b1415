package engine

import (
	"math/bits"
	"time"

	"github.com/takt/takt/internal/wide"
)

// accumulator turns real time into ticks. Scaling the time leaves part of a nanosecond, and dividing it into ticks
// leaves part of a tick. Both remainders are kept, so no error builds up in a long run.
type accumulator struct {
	whole int64 // ticks due and not yet run; -1 after a tick has run early
	part  int64 // of the next tick, in units of 1/Rate.nanos
	carry int64 // of the next nanosecond of game time, in units of 1/unit
}

// fraction is a part of a tick in units of 1/oneTick. It fits a float64 exactly.
type fraction int64

const oneTick fraction = 1 << 52

func fractionOf(part int64, rate Rate) fraction {
	return fraction(wide.Floor(part, int64(oneTick), rate.nanos))
}

// scaled returns the game time in d of real time.
func (a *accumulator) scaled(d time.Duration, scale Scale) time.Duration {
	if scale == unit {
		return d
	}
	game, carry := wide.MulAddDiv(int64(d), int64(scale), a.carry, int64(unit))
	a.carry = carry
	return time.Duration(game)
}

// add adds game time.
func (a *accumulator) add(game time.Duration, rate Rate) {
	// Most frames are worth no tick or one, and need no division.
	if hi, lo := bits.Mul64(uint64(game), uint64(rate.ticks)); hi == 0 && lo < 2*uint64(rate.nanos) {
		for a.part += int64(lo); a.part >= rate.nanos; a.part -= rate.nanos {
			a.whole++
		}
		return
	}
	ticks, part := wide.MulAddDiv(int64(game), rate.ticks, a.part, rate.nanos)
	a.whole, a.part = wide.Add(a.whole, ticks), part
}

// addTick adds one tick's worth of real time.
func (a *accumulator) addTick(scale Scale, rate Rate) {
	// Rounding up lets three frames at a scale of 1/3 make a whole tick.
	rest := wide.Ceil(int64(scale%unit), rate.nanos, int64(unit))
	a.whole += int64(scale/unit) + (a.part+rest)/rate.nanos
	a.part = (a.part + rest) % rate.nanos
}

// untilTick returns the real time until a tick is due, for scale > 0.
func (a *accumulator) untilTick(scale Scale, rate Rate) time.Duration {
	if a.whole > 0 {
		return 0
	}
	game := wide.Ceil((1-a.whole)*rate.nanos-a.part, 1, rate.ticks)
	if scale == unit {
		return time.Duration(game)
	}
	// The least d for which d×scale + carry reaches game×unit.
	wait, _ := wide.MulAddDiv(game-1, int64(unit), int64(unit)-a.carry+int64(scale)-1, int64(scale))
	return time.Duration(wait)
}

// untilTickNear is untilTick at a scale of 1, without the division if guess is right to within a nanosecond. Just
// after a tick, the tick's Delta is such a guess.
func (a *accumulator) untilTickNear(guess time.Duration, rate Rate) time.Duration {
	over := int64(guess)*rate.ticks - (rate.nanos - a.part)
	switch {
	case a.whole != 0 || over < -rate.ticks || over >= 2*rate.ticks:
		return a.untilTick(unit, rate)
	case over < 0:
		return guess + 1
	case over >= rate.ticks:
		return guess - 1
	}
	return guess
}

// convert keeps the same part of a tick under a new rate, so alpha does not jump.
func (a *accumulator) convert(from, to Rate) {
	a.part = wide.Floor(a.part, to.nanos, from.nanos)
}
