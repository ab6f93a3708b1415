package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// timeline is the point that game time is computed from: zero, or the last tick
// before the rate changed.
type timeline struct {
	index int64
	time  time.Duration
}

func (t timeline) timeOf(index int64, rate Rate) time.Duration {
	return wide.Add(t.time, rate.Duration(index-t.index))
}

// timeNear is timeOf, given a guess that is off by at most a nanosecond. It needs no division.
func (t timeline) timeNear(guess time.Duration, index int64, rate Rate) time.Duration {
	switch over := t.excess(guess, index, rate); {
	case over < 0:
		return guess + 1
	case over >= rate.ticks:
		return guess - 1
	}
	return guess
}

// excess returns how far at is beyond the exact time of a tick, in units of 1/rate.ticks
// of a nanosecond. The products may wrap, which leaves their small difference exact.
func (t timeline) excess(at time.Duration, index int64, rate Rate) int64 {
	return int64(at-t.time)*rate.ticks - (index-t.index)*rate.nanos
}
