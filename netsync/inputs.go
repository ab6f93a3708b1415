package netsync

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/takt/takt/internal/measure"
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

// queue is all that the lock guards, and what a load replaces.
type queue[T any] struct {
	slots byTick[T] // for as far behind as ahead
	ahead int64
	// farAhead has the last few that were too early. They count if ticks are skipped, as in a sleep.
	farAhead byTick[T]
	// held has the two newest that are too old for slots, oldest first, for a guess.
	held    [2]inputSlot[T]
	holdFor int64
	rule    guessRule[T]

	started   bool  // Take has been called
	earliest  int64 // of the ticks that were put before that
	taken     int64 // the latest tick
	confirmed int64

	stats    InputStats
	recent   [earlinessTicks]earliness // by tick
	batches  batchLog
	compared T // a field, so that comparing allocates nothing
}

type inputSlot[T any] struct {
	tick  int64 // zero if there is none
	spare int64 // ticks that were still to run before it when it came
	input T
}

type byTick[T any] []inputSlot[T]

func (s byTick[T]) at(tick int64) *inputSlot[T] { return &s[tick%int64(len(s))] }

type earliness struct{ tick, spare int64 }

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
	return newInputs[T](ahead), nil
}

func newInputs[T any](ahead int) *Inputs[T] { return &Inputs[T]{queue: newQueue[T](ahead)} }

func newQueue[T any](ahead int) queue[T] {
	rule, _ := guessRuleFor[T]() // each exported constructor reports the error
	return queue[T]{
		slots: make(byTick[T], 2*ahead), ahead: int64(ahead),
		farAhead: make(byTick[T], min(ahead, defaultBatchSize)), holdFor: maxTick, rule: rule,
	}
}

// HoldFor limits how long Take repeats an input, so that a player who vanishes stops walking.
// After so many ticks with none it gives the zero value. With 0 it never repeats one.
func (in *Inputs[T]) HoldFor(ticks uint32) {
	q := in.lock()
	defer in.mu.Unlock()
	q.holdFor = int64(ticks)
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

func (q *queue[T]) inReach(tick int64) bool {
	return tick >= 1 && tick <= maxTick && (!q.started || tick <= q.taken+q.ahead && tick > q.taken-q.ahead)
}

func (q *queue[T]) spare(tick int64) int64 { return tick - q.taken - 1 }

func (q *queue[T]) supersedes(tick int64, input T) bool {
	old := q.slots.at(tick)
	if old.tick != tick || tick <= q.taken || old.spare-q.spare(tick) < minJumpTicks {
		return false
	}
	q.compared = input
	return !reflect.DeepEqual(&old.input, &q.compared)
}

// discard forgets the inputs from a tick on that have yet to run, and that came with more than so much to spare.
func (q *queue[T]) discard(from, spare int64) {
	from = max(from, q.taken+1)
	for _, slots := range []byTick[T]{q.slots, q.farAhead} {
		for i := range slots {
			if slots[i].tick >= from && slots[i].spare > spare {
				slots[i] = inputSlot[T]{}
			}
		}
	}
	q.confirmed = min(q.confirmed, from-1)
}

// put leaves an input out of the earliness unless it is ordinary: sent in its turn, on a link that is up.
func (q *queue[T]) put(tick int64, input T, ordinary bool) bool {
	slot := inputSlot[T]{tick, q.spare(tick), input}
	switch {
	case !q.inReach(tick):
		q.stats.Absurd++
		if tick > q.taken && tick <= maxTick {
			*q.farAhead.at(tick) = slot
		}
		return false
	case q.slots.at(tick).tick == tick:
		q.stats.Duplicate++
		return false
	case !q.started:
		slot.spare = 0
		if q.earliest == 0 || tick < q.earliest {
			q.earliest = tick
		}
	case ordinary:
		q.recent[tick%earlinessTicks] = earliness{tick, slot.spare}
	}
	*q.slots.at(tick) = slot
	if tick <= q.taken {
		q.stats.Late++
		return false
	}
	q.stats.InTime++
	return true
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

// take returns the latest input by a tick, if that still holds, and what a guess needs from before it.
func (q *queue[T]) take(tick int64) (before, last inputSlot[T]) {
	isNew := tick > q.taken
	if !q.started {
		q.started, q.confirmed = true, max(q.confirmed, tick-1)
	} else if tick > q.taken+1 {
		q.skipTo(tick - 1)
	}
	q.moveTo(tick)
	q.confirm()

	last = q.latestBy(tick)
	if last.tick != tick && isNew {
		q.stats.Missing++
	}
	if tick-last.tick > q.holdFor {
		return before, inputSlot[T]{}
	}
	return q.before(last), last
}

// before returns the input of the tick before last's, or last if there is none.
func (q *queue[T]) before(last inputSlot[T]) inputSlot[T] {
	if last.tick > 1 {
		for _, slot := range [...]*inputSlot[T]{q.slots.at(last.tick - 1), &q.held[0], &q.held[1]} {
			if slot.tick == last.tick-1 {
				return *slot
			}
		}
	}
	return last
}

// startAfter tells a new queue which tick comes before its first.
func (in *Inputs[T]) startAfter(tick int64) {
	q := in.lock()
	defer in.mu.Unlock()
	q.started, q.taken, q.confirmed = true, tick, tick
}

// moveTo keeps the newest taken input whose slot may now be used again.
func (q *queue[T]) moveTo(tick int64) {
	for old := max(q.taken-q.ahead+1, 1); old <= min(tick-q.ahead, q.taken); old++ {
		if slot := q.slots.at(old); slot.tick == old {
			q.held = [2]inputSlot[T]{q.held[1], *slot}
		}
	}
	q.taken = max(q.taken, tick)
}

// skipTo passes over ticks that never ran. Inputs that seemed absurd may turn out to be in reach.
func (q *queue[T]) skipTo(tick int64) {
	q.moveTo(tick)
	for _, slot := range q.farAhead {
		if slot.tick > q.taken-q.ahead+1 && q.inReach(slot.tick) {
			q.stats.Absurd--
			q.put(slot.tick, slot.input, false)
		}
	}
	clear(q.farAhead)
}

func (q *queue[T]) latestBy(tick int64) (found inputSlot[T]) {
	if q.held[1].tick <= tick {
		found = q.held[1]
	}
	for earlier := tick; earlier > max(found.tick, tick-q.ahead); earlier-- {
		if slot := q.slots.at(earlier); slot.tick == earlier {
			return *slot
		}
	}
	return found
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

func (q *queue[T]) confirm() { q.confirmed = q.unbrokenAfter(q.confirmed) }

func (q *queue[T]) unbrokenAfter(tick int64) int64 {
	for q.slots.at(tick+1).tick == tick+1 {
		tick++
	}
	return tick
}

// Earliness returns how many ticks recent inputs had to spare, leaving out the latest 2%.
// At 0 they came just before their ticks, and below it they were late. An [Ack] carries it;
// or send it yourself, for [Client.AddEarliness]. It reports false if too few have come lately.
func (in *Inputs[T]) Earliness() (ticks float64, ok bool) {
	q := in.lock()
	defer in.mu.Unlock()
	return q.earliness()
}

func (q *queue[T]) earliness() (ticks float64, ok bool) {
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
	return measure.Percentile(spares, 0.02), true
}

// Stats returns the counts so far.
func (in *Inputs[T]) Stats() InputStats {
	q := in.lock()
	defer in.mu.Unlock()
	return q.stats
}
