package timer

import (
	"fmt"
	"iter"
	"math"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// ID names a timer within its Set. It is never zero and never used again, and it
// keeps its meaning through a save and a load.
type ID uint64

// Fired is one firing of a timer.
type Fired[T any] struct {
	ID      ID
	Payload T
	// Left is how many more times the timer will fire: 0 if it has ended, and -1
	// for one made by [Set.Every].
	Left int64
}

// Set is a game's timers, with payloads of type T. The zero Set is empty, and
// stands at tick 0. It belongs to one goroutine. Copy it only with [Set.CopyFrom].
//
// A tick in which nothing fires costs the same however many timers are waiting.
// Making, firing or cancelling one costs O(log n), and allocates only to grow the Set.
//
// Lengths count from the tick last given to Advance. No timer fires in the tick
// that made it.
type Set[T any] struct {
	now        takt.Tick
	knowsDelta bool
	lastID     ID

	timers []timer[T]
	free   []int // unused slots of timers
	slots  index

	byTick queue[T]
	byTime queue[T] // by the earliest Time that counts as the deadline
	ready  queue[T] // taken from byTime by Advance, and in order of the deadline itself
}

type kind uint8

const (
	after kind = iota
	every
	countdown
	timeout
)

type timer[T any] struct {
	id          ID
	length      Length
	due         int64 // a tick's Index or Time, as length is
	slack       int64 // around a due Time
	count, left int64 // of a countdown's firings
	place       int   // in its queue
	kind        kind
	ready       bool
	payload     T
}

// After makes a timer that fires once, on the first tick at least length from now.
func (s *Set[T]) After(length Length, payload T) ID {
	return s.add(timer[T]{kind: after, length: length, payload: payload})
}

// Timeout makes a timer that fires once, on the first tick at which
// now − start > limit. Call [Set.Restart] on each sign of life.
func (s *Set[T]) Timeout(limit Length, payload T) ID {
	return s.add(timer[T]{kind: timeout, length: limit, payload: payload})
}

// Every makes a timer that fires after each period until it is cancelled. Each
// deadline follows from the one before, not from the tick that served it, so it does
// not drift, and a period shorter than a tick fires several times in one. The period
// must be at least a tick, or a microsecond of game time.
//
// Timers that are made together fire together. To share them among the ticks, call [Set.Spread] on each.
func (s *Set[T]) Every(period Length, payload T) (ID, error) {
	return s.addRepeating(timer[T]{kind: every, length: period, payload: payload})
}

// Countdown is [Set.Every] for count firings. [Fired.Left] goes from count − 1 to 0.
func (s *Set[T]) Countdown(count int64, period Length, payload T) (ID, error) {
	return s.addRepeating(timer[T]{kind: countdown, length: period, count: count, payload: payload})
}

// Cancel ends a timer, even one that is due later in this tick. It reports false if
// the timer had already ended.
func (s *Set[T]) Cancel(id ID) bool {
	slot, ok := s.slots.find(id)
	if ok {
		s.dequeue(slot)
		s.release(slot)
	}
	return ok
}

// Restart begins a timer afresh from now. It reports false if the timer had ended.
func (s *Set[T]) Restart(id ID) bool {
	slot, ok := s.slots.find(id)
	if ok {
		s.dequeue(slot)
		s.start(slot)
	}
	return ok
}

// Remaining returns the length from now to a timer's next deadline, in the timer's
// own unit. It reports false if the timer has ended.
func (s *Set[T]) Remaining(id ID) (Length, bool) {
	slot, ok := s.slots.find(id)
	if !ok {
		return Length{}, false
	}
	t := &s.timers[slot]
	return Length{max(t.due-s.reading(t), 0), t.length.inTicks}, true
}

// NextDue returns the Index of the next tick on which a timer fires, or math.MaxInt64 if
// there is no timer. A match in a fleet can sleep until then.
//
// A timer in game time is placed as if ticks keep the Delta of the last one. Delta is
// rounded, so the Index may then be early, but never late: ask again on that tick.
func (s *Set[T]) NextDue() int64 {
	due := int64(math.MaxInt64)
	if len(s.byTick) > 0 {
		due = s.byTick[0].key
	}
	if len(s.ready) > 0 || len(s.byTime) > 0 && s.now.Delta <= 0 {
		due = 0
	} else if len(s.byTime) > 0 {
		left, longestTick := max(s.byTime[0].key-int64(s.now.Time), 0), wide.Add(int64(s.now.Delta), 1)
		due = min(due, wide.Add(s.now.Index, wide.Ceil(left, 1, longestTick)))
	}
	return max(due, wide.Add(s.now.Index, 1))
}

// Len returns the number of timers that have not ended.
func (s *Set[T]) Len() int { return s.slots.count }

// Now returns the tick last given to Advance. To have the game's ticks count on
// from there after a load, make it the loop's [takt.Config.SavedTick].
func (s *Set[T]) Now() takt.Tick { return s.now }

// Advance moves the Set to tick, and returns the firings that are due. The body of
// the range may make, cancel and restart timers. Firings that are not ranged over
// are kept for the next tick.
//
// A tick from before [Set.Now] comes from a clock that has started again, as when a
// loaded Set meets a new loop. It counts as the next tick, so every timer keeps the
// length that it had left. To roll timers back, use [Set.CopyFrom].
func (s *Set[T]) Advance(tick takt.Tick) iter.Seq[Fired[T]] {
	// Advance must stay small enough to be inlined, or the range would allocate.
	if tick.Index < s.now.Index || tick.Time < s.now.Time {
		call(func() { s.rebase(tick) })
	}
	s.now = tick
	return func(yield func(Fired[T]) bool) { s.fireDue(yield) }
}

func (s *Set[T]) fireDue(yield func(Fired[T]) bool) {
	if !s.knowsDelta && s.now.Delta != 0 {
		s.learnDelta()
	}
	for s.byTime.reached(int64(s.now.Time)) {
		s.makeReady(s.byTime.remove(s.timers, 0))
	}
	for {
		if fired, ok := s.next(); !ok || !yield(fired) {
			return
		}
	}
}

// learnDelta works out the slack again for the timers that were made before the first tick.
// Slack depends on the tick's Delta, which was not known then.
func (s *Set[T]) learnDelta() {
	s.knowsDelta, s.byTime = true, s.byTime[:0]
	for slot := range s.timers {
		if t := &s.timers[slot]; t.id != 0 && !t.length.inTicks && !t.ready {
			t.slack = slack(t.length.n, s.now.Delta)
			s.enqueue(slot)
		}
	}
}

func (s *Set[T]) next() (Fired[T], bool) {
	switch {
	case len(s.ready) > 0:
		return s.fire(s.ready.remove(s.timers, 0)), true
	case s.byTick.reached(s.now.Index):
		return s.fire(s.byTick.remove(s.timers, 0)), true
	}
	return Fired[T]{}, false
}

func (s *Set[T]) fire(slot int) Fired[T] {
	t := &s.timers[slot]
	fired := Fired[T]{ID: t.id, Payload: t.payload}
	switch t.kind {
	case every:
		fired.Left = -1
	case countdown:
		t.left--
		fired.Left = t.left
	case after, timeout:
	}
	if fired.Left == 0 {
		s.release(slot)
		return fired
	}

	// A deadline within the slack of this tick is moved onto the tick. Otherwise the rounding in a
	// period of whole ticks would add up, until a firing slipped to the next tick.
	now := s.reading(t)
	if max(now-t.due, t.due-now) <= t.slack {
		t.due = now
	}
	s.schedule(t, t.due)
	if !t.length.inTicks && t.earliest() <= now && t.due < math.MaxInt64 { // the clock stops there
		s.makeReady(slot)
	} else {
		s.enqueue(slot)
	}
	return fired
}

func (s *Set[T]) addRepeating(t timer[T]) (ID, error) {
	if err := t.checkRepeats(); err != nil {
		return 0, fmt.Errorf("timer: %w", err)
	}
	return s.add(t), nil
}

func (t *timer[T]) repeats() bool { return t.kind == every || t.kind == countdown }

func (t *timer[T]) checkRepeats() error {
	if t.kind == countdown && t.count < 1 {
		return fmt.Errorf("count is %d; want 1 or more", t.count)
	}
	return t.length.checkRepeats()
}

func (s *Set[T]) add(t timer[T]) ID {
	s.lastID++
	t.id, t.length.n = s.lastID, max(t.length.n, 0)
	s.start(s.store(t))
	return t.id
}

func (s *Set[T]) store(t timer[T]) int {
	slot := len(s.timers)
	if last := len(s.free) - 1; last >= 0 {
		slot, s.free = s.free[last], s.free[:last]
		s.timers[slot] = t
	} else {
		s.timers = append(s.timers, t)
	}
	s.slots.add(t.id, slot)
	return slot
}

func (s *Set[T]) release(slot int) {
	s.slots.remove(s.timers[slot].id)
	s.timers[slot] = timer[T]{}
	s.free = append(s.free, slot)
}

func (s *Set[T]) start(slot int) {
	t := &s.timers[slot]
	t.left = t.count
	s.schedule(t, s.reading(t))
	s.enqueue(slot)
}

// schedule sets t's deadline one length after from.
func (s *Set[T]) schedule(t *timer[T], from int64) {
	t.due = wide.Add(from, t.length.n)
	if !t.length.inTicks {
		t.slack = slack(t.length.n, s.now.Delta)
	}
}

// reading returns the present time in the unit of t: the Index or the Time of the latest tick.
func (s *Set[T]) reading(t *timer[T]) int64 {
	if t.length.inTicks {
		return s.now.Index
	}
	return int64(s.now.Time)
}

// earliest returns the first reading at which t may fire.
func (t *timer[T]) earliest() int64 {
	if t.kind == timeout || t.length == Ticks(0) {
		return wide.Add(t.due, t.slack+1)
	}
	return t.due - t.slack
}

func (s *Set[T]) enqueue(slot int) {
	t := &s.timers[slot]
	t.ready = false
	s.queueOf(t).push(s.timers, slot, t.earliest())
}

func (s *Set[T]) makeReady(slot int) {
	t := &s.timers[slot]
	t.ready = true
	s.ready.push(s.timers, slot, t.due)
}

func (s *Set[T]) dequeue(slot int) {
	t := &s.timers[slot]
	s.queueOf(t).remove(s.timers, t.place)
}

func (s *Set[T]) queueOf(t *timer[T]) *queue[T] {
	switch {
	case t.length.inTicks:
		return &s.byTick
	case t.ready:
		return &s.ready
	}
	return &s.byTime
}
