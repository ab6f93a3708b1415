package netsync

import (
	"fmt"
	"sync"
)

// Inputs is a server's queue of one player's inputs. It keeps each input until its tick, and guesses those that do not
// arrive. Its size is fixed, whatever the player sends. Its methods are safe from any goroutine, and only saving and
// loading allocate.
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
	// Each input that is put counts as one of these four. A Duplicate is for a tick that already has its input. An
	// Absurd input is for a tick beyond the queue's reach in either direction. If a Take later skips to that tick, the
	// input is counted again as one of the others.
	InTime, Late, Duplicate, Absurd int64
	// Missing counts the ticks that were taken with no input.
	Missing int64
}

const (
	maxAhead = 1 << 16
	// Ack.Earliness covers the last earlinessTicks ticks, and needs inputs for a quarter of them.
	earlinessTicks = 64
)

// NewInputs returns a queue that accepts inputs up to ahead ticks early, from 1 to 65,536. Two seconds of ticks is
// enough for any playable link. The queue also remembers the inputs of the last ahead ticks that were taken.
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

// SetEpoch tells the queue that the match has started again, as from a checkpoint. The epoch must be higher than at any
// earlier start, or nothing changes. Call SetEpoch before the first Take, on a loaded queue too. Each [Ack] then carries
// the epoch to the client, and the client's inputs for ticks that were undone are not run.
func (in *Inputs[T]) SetEpoch(epoch uint64) {
	q := in.lock()
	defer in.mu.Unlock()
	if epoch > q.epoch {
		q.epoch, q.epochIsNew = epoch, true
	}
}

// Put stores the input for a tick, and reports whether the input is new and in time. With a [Sender] or a [Prediction],
// use [Inputs.PutBatch] instead. A late input is stored too, for a server that rolls back. Before the first Take the
// queue does not know the present tick, so it accepts any tick, and a far one may displace another.
//
// The first input for a tick is kept, with one exception. If a different input arrives two or more ticks later and is
// still in time, the client must have jumped back. The new input then replaces those from before the jump.
func (in *Inputs[T]) Put(tick int64, input T) bool {
	q := in.lock()
	defer in.mu.Unlock()
	if q.inReach(tick) && q.supersedes(tick, input) {
		// The client has jumped back. Inputs from before the jump arrived about as early as this tick's old input, and
		// inputs from after it about as early as the new one. Halfway between separates the two.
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

// Stats returns the counts so far.
func (in *Inputs[T]) Stats() InputStats {
	q := in.lock()
	defer in.mu.Unlock()
	return q.stats
}
