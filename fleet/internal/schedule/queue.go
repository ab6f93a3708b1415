package schedule

import (
	"container/heap"
	"slices"
	"time"
)

// queue holds entries in the order of a time, their key.
//
// A heap of 100,000 entries would miss the cache at every level. So entries whose keys lie within
// the same 66 µs share a slot, and only the slots are in a heap. In a large fleet a push is then
// an append, and a pop is a read. The zero value is empty.
type queue[ID any] struct {
	slots    slotHeap[ID]
	byNumber map[int64]*slot[ID]
	latest   *slot[ID] // the slot of the last push, or nil; the next push usually wants the same
	spare    []*slot[ID]
}

type slot[ID any] struct {
	queue   *queue[ID]
	number  int64
	place   int           // in the heap
	ready   time.Duration // the latest of its keys, so that no entry is taken early
	entries []*Entry[ID]
	head    int // the entries before it have been taken out
	ahead   int // the entries before it have been returned by readAhead
}

const (
	slotBits        = 16
	slotLength      = 1 << slotBits
	mostSpareSlots  = 64
	readAheadLength = 32
)

func (q *queue[ID]) empty() bool { return len(q.slots) == 0 }

// ready returns when the first entry may be taken. The queue must not be empty.
func (q *queue[ID]) ready() time.Duration { return q.slots[0].ready }

// first returns the entry with the earliest key, to within a slot. The queue must not be empty.
func (q *queue[ID]) first() *Entry[ID] {
	s := q.slots[0]
	return s.entries[s.head]
}

// readAhead returns the next few entries, once those that it last returned have been taken. The queue must not be empty.
func (q *queue[ID]) readAhead() []*Entry[ID] {
	s := q.slots[0]
	if s.head < s.ahead {
		return nil
	}
	s.ahead = min(s.head+readAheadLength, len(s.entries))
	return s.entries[s.head:s.ahead]
}

func (q *queue[ID]) push(e *Entry[ID], key time.Duration) {
	if number := int64(key >> slotBits); q.latest == nil || q.latest.number != number {
		q.latest = q.slotFor(number)
	}
	s := q.latest
	if len(s.entries) == 0 || key > s.ready {
		s.ready = key
	}
	if len(s.entries) == cap(s.entries) && s.head > len(s.entries)/2 {
		s.compact()
	}
	e.slot, e.place = s, int32(len(s.entries))
	s.entries = append(s.entries, e)
}

// compact reuses the room before the head. Entries that are taken out and put back again and again would grow the slot for ever.
func (s *slot[ID]) compact() {
	s.entries, s.head, s.ahead = slices.Delete(s.entries, 0, s.head), 0, 0
	for i, e := range s.entries {
		e.place = int32(i)
	}
}

// unqueue takes the entry out of the queue that it is in, if any.
func (e *Entry[ID]) unqueue() {
	s := e.slot
	if s == nil {
		return
	}
	e.slot = nil
	if int(e.place) == s.head {
		s.entries[s.head] = nil
		s.head++
	} else {
		last := len(s.entries) - 1
		filler := s.entries[last]
		s.entries[e.place], filler.place = filler, e.place
		s.entries[last], s.entries = nil, s.entries[:last]
	}
	if s.head == len(s.entries) {
		s.queue.drop(s)
	}
}

func (q *queue[ID]) slotFor(number int64) *slot[ID] {
	s := q.byNumber[number]
	if s != nil {
		return s
	}
	if last := len(q.spare) - 1; last >= 0 {
		s, q.spare = q.spare[last], q.spare[:last]
	} else {
		s = new(slot[ID])
	}
	if q.byNumber == nil {
		q.byNumber = map[int64]*slot[ID]{}
	}
	*s = slot[ID]{queue: q, number: number, entries: s.entries[:0]}
	q.byNumber[number] = s
	heap.Push(&q.slots, s)
	return s
}

func (q *queue[ID]) drop(s *slot[ID]) {
	heap.Remove(&q.slots, s.place)
	delete(q.byNumber, s.number)
	if q.latest == s {
		q.latest = nil
	}
	if len(q.spare) < mostSpareSlots {
		q.spare = append(q.spare, s)
	}
}

// slotHeap is a [heap.Interface].
type slotHeap[ID any] []numberedSlot[ID]

// numberedSlot keeps a slot's number in the heap itself, so that a comparison does not miss the cache.
type numberedSlot[ID any] struct {
	number int64
	*slot[ID]
}

func (h slotHeap[ID]) Len() int           { return len(h) }
func (h slotHeap[ID]) Less(i, j int) bool { return h[i].number < h[j].number }

func (h slotHeap[ID]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *slotHeap[ID]) Push(value any) {
	s := value.(*slot[ID])
	s.place, *h = len(*h), append(*h, numberedSlot[ID]{s.number, s})
}

func (h *slotHeap[ID]) Pop() any {
	last := len(*h) - 1
	s := (*h)[last]
	(*h)[last].slot, *h = nil, (*h)[:last]
	return s.slot
}
