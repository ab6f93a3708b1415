package fleet

import (
	"container/heap"
	"time"
)

// queue holds loops in order of their next turn. Those due within the same 66 µs
// share a slot, so in a large fleet a push is an append and a pop is a read, and
// the heap is touched only once a slot.
type queue struct {
	order  slotHeap
	byKey  map[int64]*slot
	recent [4]*slot // by the key's low bits: a batch goes back to neighbouring slots
	spare  []*slot
}

type slot struct {
	key   int64
	ready time.Duration // when all its loops are due
	loops []*Loop
	head  int // those before it have been popped
	index int // in the heap
}

const (
	slotBits      = 16
	maxSpareSlots = 64
	maxPrefetch   = 128
)

func newQueue() queue { return queue{byKey: map[int64]*slot{}} }

func keyOf(l *Loop) int64 { return int64(l.next >> slotBits) }

// ready returns when the first loop may be popped, or false if there is none.
func (q *queue) ready() (time.Duration, bool) {
	if len(q.order) == 0 {
		return 0, false
	}
	return q.order[0].ready, true
}

func (q *queue) push(l *Loop) {
	key := keyOf(l)
	recent := &q.recent[key&3]
	if *recent == nil || (*recent).key != key {
		*recent = q.slotFor(key)
	}
	s := *recent
	s.ready, l.index = max(s.ready, l.next), int32(len(s.loops))
	s.loops = append(s.loops, l)
}

// pop returns the first loop, or nil if it is not ready by now.
func (q *queue) pop(now time.Duration) *Loop {
	if ready, ok := q.ready(); !ok || ready > now {
		return nil
	}
	s := q.order[0]
	if s.head == 0 { // claiming reads the start of each loop, with the lock held
		for _, l := range s.loops[:min(len(s.loops), maxPrefetch)] {
			l.prefetchStart()
		}
	}
	l := s.loops[s.head]
	s.loops[s.head] = nil
	s.head++
	q.dropIfEmpty(s)
	return l
}

// remove takes out a loop whose next has not changed since it was pushed.
func (q *queue) remove(l *Loop) {
	s := q.byKey[keyOf(l)]
	last := len(s.loops) - 1
	moved := s.loops[last]
	s.loops[l.index], moved.index = moved, l.index
	s.loops[last] = nil
	s.loops = s.loops[:last]
	q.dropIfEmpty(s)
}

func (q *queue) slotFor(key int64) *slot {
	s := q.byKey[key]
	if s != nil {
		return s
	}
	if last := len(q.spare) - 1; last >= 0 {
		s, q.spare = q.spare[last], q.spare[:last]
	} else {
		s = new(slot)
	}
	*s = slot{key: key, loops: s.loops[:0]}
	q.byKey[key] = s
	heap.Push(&q.order, s)
	return s
}

func (q *queue) dropIfEmpty(s *slot) {
	if s.head < len(s.loops) {
		return
	}
	heap.Remove(&q.order, s.index)
	delete(q.byKey, s.key)
	if recent := &q.recent[s.key&3]; *recent == s {
		*recent = nil
	}
	if len(q.spare) < maxSpareSlots {
		q.spare = append(q.spare, s)
	}
}

// slotHeap implements heap.Interface.
type slotHeap []*slot

func (h *slotHeap) Len() int           { return len(*h) }
func (h *slotHeap) Less(i, j int) bool { return (*h)[i].key < (*h)[j].key }

func (h *slotHeap) Swap(i, j int) {
	slots := *h
	slots[i], slots[j] = slots[j], slots[i]
	slots[i].index, slots[j].index = i, j
}

func (h *slotHeap) Push(pushed any) {
	s := pushed.(*slot)
	s.index = len(*h)
	*h = append(*h, s)
}

func (h *slotHeap) Pop() any {
	last := len(*h) - 1
	s := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return s
}
