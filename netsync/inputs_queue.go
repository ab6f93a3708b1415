package netsync

import (
	"reflect"
	"slices"

	"github.com/takt/takt/internal/measure"
)

// queue is all that the lock guards, and what a load replaces.
type queue[T any] struct {
	slots byTick[T] // for as far behind as ahead
	ahead int64
	// farAhead has the last few inputs that were too early for slots. They are used if the match skips ticks, as in a
	// sleep.
	farAhead byTick[T]
	// held has the two newest inputs that are too old for slots, oldest first. A guess may still need them.
	held    [2]inputSlot[T]
	holdFor int64 // ticks, or holdByDefault
	rule    guessRule[T]

	started   bool  // Take has been called
	earliest  int64 // of the ticks that were put before that
	taken     int64 // the latest tick
	confirmed int64
	retakes   int64 // the most ticks that Take has gone back over, which a save must keep
	forgotten int64 // a save left out the inputs up to this tick, so one that is sent again is not late

	epoch      uint64
	epochIsNew bool // no tick has been taken in the epoch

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

func newQueue[T any](ahead int) queue[T] {
	rule, _ := guessRuleFor[T]() // each exported constructor reports the error
	return queue[T]{
		slots: make(byTick[T], 2*ahead), ahead: int64(ahead),
		farAhead: make(byTick[T], min(ahead, defaultBatchSize)), holdFor: holdByDefault, rule: rule,
	}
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

// discard forgets the inputs from the tick from onwards that have not run yet, and that arrived with more than spare
// ticks to spare.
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

// put stores an input, and reports whether the input is new and in time. Only an ordinary input counts towards the
// earliness. An input that was held up by an outage is not ordinary, since no margin could have saved it.
func (q *queue[T]) put(tick int64, input T, ordinary bool) bool {
	slot := inputSlot[T]{tick, q.spare(tick), input}
	switch {
	case !q.inReach(tick):
		q.stats.Absurd++
		if tick > q.taken && tick <= maxTick {
			*q.farAhead.at(tick) = slot
		}
		return false
	case q.slots.at(tick).tick == tick || tick <= q.forgotten:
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

// take returns the two inputs that a guess needs: the latest input at or before a tick, and the input before that. Both
// are empty if the latest is too old to guess from.
func (q *queue[T]) take(tick int64) (before, last inputSlot[T]) {
	if q.epochIsNew && q.started && tick <= q.taken {
		q.startAgain()
	}
	q.epochIsNew = false
	isNew := tick > q.taken
	if q.started {
		q.retakes = max(q.retakes, min(q.taken-tick+1, q.ahead))
	}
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
	if tick-last.tick > q.holdTicks() {
		return before, inputSlot[T]{}
	}
	return q.before(last), last
}

// startAgain forgets every input, since the ticks that the player saw have been undone.
func (q *queue[T]) startAgain() {
	clear(q.slots)
	clear(q.farAhead)
	clear(q.held[:])
	clear(q.recent[:])
	q.started, q.earliest, q.taken, q.confirmed, q.forgotten, q.batches.newest = false, 0, 0, 0, 0, 0
}

func (q *queue[T]) holdTicks() int64 {
	if q.holdFor == holdByDefault {
		return defaultHold(q.batches.interval)
	}
	return q.holdFor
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

// moveTo makes tick the latest one taken. Old slots can then be reused, so their two newest inputs move to held. Inputs
// for skipped ticks that are now out of reach are dropped, so that no guess rests on an input that never ran.
func (q *queue[T]) moveTo(tick int64) {
	for old := max(q.taken-q.ahead+1, 1); old <= min(tick-q.ahead, q.taken); old++ {
		if slot := q.slots.at(old); slot.tick == old {
			q.held = [2]inputSlot[T]{q.held[1], *slot}
		}
	}
	if tick-q.ahead > q.taken {
		for i, slot := range q.slots {
			if slot.tick > q.taken && slot.tick <= tick-q.ahead {
				q.slots[i] = inputSlot[T]{}
			}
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

func (q *queue[T]) confirm() { q.confirmed = q.unbrokenAfter(q.confirmed) }

func (q *queue[T]) unbrokenAfter(tick int64) int64 {
	for q.slots.at(tick+1).tick == tick+1 {
		tick++
	}
	return tick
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
