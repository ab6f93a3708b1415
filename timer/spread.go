package timer

import (
	"math/bits"

	"github.com/takt/takt/internal/wide"
)

// Spread keeps repeating timers that were made together from all firing in one tick. It moves the next
// deadline of a timer from [Set.Every] or [Set.Countdown] to somewhere within one period from now, and the
// later ones follow a period apart. So 10,000 timers of a second, at 20 Hz, fire about 500 to a tick.
//
// The place in the period depends only on the ID, so it is the same in a replay, after a load and after a
// rollback. Spread reports false, and does nothing, if the timer has ended or does not repeat.
func (s *Set[T]) Spread(id ID) bool {
	slot, ok := s.slots.find(id)
	if !ok || !s.timers[slot].repeats() {
		return false
	}
	s.dequeue(slot)
	t := &s.timers[slot]
	now, period := s.reading(t), t.length.n
	wait := (phase(id, period) - now%period) % period
	if wait <= t.slack { // that deadline has passed, or would count as this tick's
		wait = wide.Add(wait, period)
	}
	t.due = wide.Add(now, max(wait, t.slack+1))
	s.enqueue(slot)
	return true
}

// phase returns a timer's place in its period, from 0 to period − 1. The number of timers to come is not
// known, so the period cannot be divided among them. Instead each ID lies the golden ratio of a period after
// the one before, which keeps any run of IDs even, and also every second or every tenth of them.
func phase(id ID, period int64) int64 {
	const goldenRatio = 0x9E3779B97F4A7C15 // its fraction, in 64 bits
	place, _ := bits.Mul64(uint64(id)*goldenRatio, uint64(period))
	return int64(place)
}
