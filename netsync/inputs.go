package netsync

import (
	"fmt"
	"sync"
)

// Inputs keeps one player's inputs until their ticks. It has a fixed size, whatever the
// player sends. Its methods are safe from any goroutine, and only saving and loading allocate.
type Inputs[T any] struct {
	mu    sync.Mutex
	queue queue[T]
}

// lock returns the queue, which is the caller's until it unlocks mu.
func (in *Inputs[T]) lock() *queue[T] {
	in.mu.Lock()
	return &in.queue
}

// InputStats counts what became of one player's inputs.
type InputStats struct {
	// Each input that is put counts as one of these four. A duplicate is for a tick that has its input
	// already. An absurd one is for a tick that is too far off either way, until a Take skips to it.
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
	if _, err := guessRuleFor[T](); err != nil {
		return nil, err
	}
	return &Inputs[T]{queue: newQueue[T](ahead)}, nil
}

// HoldFor sets for how many ticks Take guesses. After that it gives the zero value, so that a player who vanishes
// stops walking. With 0 it never guesses. The default is a second, or 30 ticks if no [Batch] has given their length.
func (in *Inputs[T]) HoldFor(ticks uint32) {
	q := in.lock()
	defer in.mu.Unlock()
	q.holdFor = int64(ticks)
}

// SetEpoch names this start of the server's match, with a number that is higher than at any earlier start. Call it
// before the first Take, on a loaded queue too. Each [Ack] then tells the client of the epoch, and its inputs for
// ticks that were undone, as by going back to a checkpoint, are not run. An epoch that is no higher changes nothing.
func (in *Inputs[T]) SetEpoch(epoch uint64) {
	q := in.lock()
	defer in.mu.Unlock()
	if epoch > q.epoch {
		q.epoch, q.epochIsNew = epoch, true
	}
}

// Put stores the input for a tick, and reports whether it is new and in time. A late input is stored
// too, for a rollback. Until the first Take no tick is known to be absurd, so any may take another's place.
//
// The first input for a tick is kept, unless a different one comes two or more ticks later and is still
// in time. That is from a client which has jumped back, so it replaces what came before the jump.
func (in *Inputs[T]) Put(tick int64, input T) bool {
	q := in.lock()
	defer in.mu.Unlock()
	if q.inReach(tick) && q.supersedes(tick, input) {
		// The stale inputs came about as early as this tick's, and the fresh ones as this one.
		q.discard(tick, (q.slots.at(tick).spare+q.spare(tick))/2)
	}
	return q.put(tick, input, true)
}

// Take returns the input for a tick. Call it in every tick. If that input has not come, it
// reports false and returns a guess: see [Guesser] and [Inputs.HoldFor].
//
// A tick may be taken again, as in a rollback, for as many ticks as the queue looks ahead.
func (in *Inputs[T]) Take(tick int64) (input T, ok bool) {
	tick = min(max(tick, 0), maxTick)
	q := in.lock()
	before, last := q.take(tick)
	rule := q.rule
	in.mu.Unlock()
	switch last.tick {
	case 0:
		return input, false
	case tick:
		return last.input, true
	}
	return rule.after(before.input, last.input), false
}

// Confirmed returns the tick up to which no input is missing. It counts from the first Take. Before
// that it counts from tick 1, or from the earliest input if tick 1 is out of the queue's reach from there.
func (in *Inputs[T]) Confirmed() int64 {
	q := in.lock()
	defer in.mu.Unlock()
	if !q.started && q.confirmed == 0 && q.earliest > q.ahead {
		return q.unbrokenAfter(q.earliest - 1)
	}
	q.confirm()
	return q.confirmed
}

// Earliness returns how many ticks recent inputs had to spare, leaving out the latest 2%.
// At 0 they came just before their ticks, and below it they were late. An [Ack] carries it;
// or send it yourself, for [Client.AddEarliness]. It reports false if too few have come lately.
func (in *Inputs[T]) Earliness() (ticks float64, ok bool) {
	q := in.lock()
	defer in.mu.Unlock()
	return q.earliness()
}

// Stats returns the counts so far.
func (in *Inputs[T]) Stats() InputStats {
	q := in.lock()
	defer in.mu.Unlock()
	return q.stats
}
