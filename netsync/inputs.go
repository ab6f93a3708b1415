package netsync

import (
	"fmt"
	"slices"
	"sync"

	"github.com/takt/takt/internal/percentile"
)

// Inputs keeps one player's inputs until their ticks. It has a fixed size, whatever the
// player sends. Its methods are safe from any goroutine, and allocate nothing.
type Inputs[T any] struct {
	mu        sync.Mutex
	slots     []inputSlot[T] // by tick, for as far behind as ahead
	ahead     int64
	started   bool  // Take has been called
	taken     int64 // the latest tick
	confirmed int64
	last      inputSlot[T] // the newest that has been taken
	stats     InputStats
	recent    [earlinessTicks]earliness // by tick
}

type inputSlot[T any] struct {
	tick  int64 // zero if there is none
	input T
}

type earliness struct{ tick, spare int64 }

// InputStats counts what became of one player's inputs.
type InputStats struct {
	// Each call of Put counts as one of these four. A duplicate is any input after
	// the first for its tick. An absurd one is for a tick that is too far off either way.
	InTime, Late, Duplicate, Absurd int64
	// Missing counts the ticks that were taken with no input.
	Missing int64
}

const (
	maxAhead = 1 << 16
	// Earliness looks at so many ticks, and needs inputs for a quarter of them.
	earlinessTicks = 64
)

// NewInputs returns a queue that accepts inputs up to so many ticks early, from 1 to 65,536.
// Two seconds of ticks is enough for any playable link. It remembers as many that have been taken.
func NewInputs[T any](ahead int) (*Inputs[T], error) {
	if ahead < 1 || ahead > maxAhead {
		return nil, fmt.Errorf("netsync: ahead is %d; want from 1 to %d ticks", ahead, maxAhead)
	}
	return &Inputs[T]{slots: make([]inputSlot[T], 2*ahead), ahead: int64(ahead)}, nil
}

// Put stores the input for a tick, and reports whether it is the first for that tick and in
// time. A late input is stored too, for a rollback. Until the first Take no tick is known to be absurd, so any may take another's place.
func (q *Inputs[T]) Put(tick int64, input T) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if tick < 1 || tick > maxTick || q.started && (tick > q.taken+q.ahead || tick <= q.taken-q.ahead) {
		q.stats.Absurd++
		return false
	}
	slot := q.slot(tick)
	if slot.tick == tick {
		q.stats.Duplicate++
		return false
	}
	*slot = inputSlot[T]{tick, input}
	if q.started {
		q.recent[tick%earlinessTicks] = earliness{tick, tick - q.taken - 1}
	}
	if tick <= q.taken {
		q.stats.Late++
		return false
	}
	q.stats.InTime++
	return true
}

func (q *Inputs[T]) slot(tick int64) *inputSlot[T] { return &q.slots[tick%int64(len(q.slots))] }

// Take returns the input for a tick. Call it in every tick. If that input has not come, it
// reports false and repeats the latest from before it, which is right for a held key.
//
// A tick may be taken again, as in a rollback, for as many ticks as the queue looks ahead.
func (q *Inputs[T]) Take(tick int64) (input T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	tick = min(max(tick, 0), maxTick)
	found := q.latestBy(tick)
	ok = found.tick == tick && tick > 0
	if !ok && tick > q.taken {
		q.stats.Missing++
	}
	if found.tick > q.last.tick {
		q.last = found
	}
	if !q.started {
		q.started, q.confirmed = true, max(q.confirmed, tick-1)
	}
	q.taken = max(q.taken, tick)
	q.confirm()
	return found.input, ok
}

func (q *Inputs[T]) latestBy(tick int64) (found inputSlot[T]) {
	if q.last.tick <= tick {
		found = q.last
	}
	for earlier := tick; earlier > max(found.tick, tick-q.ahead); earlier-- {
		if slot := q.slot(earlier); slot.tick == earlier {
			return *slot
		}
	}
	return found
}

// Confirmed returns the tick up to which no input is missing, counting from tick 1 or from the
// first Take. In lockstep, the least of all players' is the limit for SetTickLimit.
func (q *Inputs[T]) Confirmed() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.confirm()
	return q.confirmed
}

func (q *Inputs[T]) confirm() {
	for q.slot(q.confirmed+1).tick == q.confirmed+1 {
		q.confirmed++
	}
}

// Earliness returns how many ticks recent inputs had to spare, leaving out the latest 2%.
// At 0 they came just before their ticks, and below it they were late. Send it to the player,
// for [Client.AddEarliness]. It reports false if too few have come lately.
func (q *Inputs[T]) Earliness() (ticks float64, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var room [earlinessTicks]float64
	spares := room[:0]
	for _, e := range q.recent {
		if e.tick > 0 && e.tick-e.spare > q.taken-earlinessTicks { // it came lately
			spares = append(spares, float64(e.spare))
		}
	}
	if len(spares) < earlinessTicks/4 {
		return 0, false
	}
	slices.Sort(spares)
	return percentile.Of(spares, 0.02), true
}

// Stats returns the counts so far.
func (q *Inputs[T]) Stats() InputStats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stats
}
