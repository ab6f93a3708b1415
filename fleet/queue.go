package fleet

import "time"

// queue holds loops in order of a time. Those within the same 66 µs share a slot, so in a
// large fleet a push is an append and a pop is a read. The slots are on a hashed wheel: each
// bucket has a list of the slots that fall on it, a lap apart, in order. The zero value is empty.
type queue struct {
	front   *slot // the earliest
	latest  *slot // of the last push, as the next is likely to share it
	slots   int
	buckets *[lap]bucket
	spare   []*slot
}

type bucket struct {
	key   int64 // first's, so that a search of the wheel touches no slot
	first *slot
}

type slot struct {
	key   int64
	ready time.Duration // the latest of its loops' times
	loops []*Loop
	head  int // those before it have been popped
	next  *slot
}

const (
	slotBits      = 16
	lap           = 4096
	maxSpareSlots = 64
	prefetchAhead = 16
)

func keyOf(at time.Duration) int64 { return int64(at >> slotBits) }

// ready returns the time of the first slot, or false if there is none.
func (q *queue) ready() (time.Duration, bool) {
	if q.empty() {
		return 0, false
	}
	return q.front.ready, true
}

func (q *queue) empty() bool { return q.front == nil }

func (q *queue) readyBy(now time.Duration) bool { return !q.empty() && q.front.ready <= now }

func (q *queue) push(l *Loop, at time.Duration) {
	s := q.latest
	if key := keyOf(at); s == nil || s.key != key {
		s = q.slotFor(key)
		q.latest = s
	}
	if len(s.loops) == 0 || at > s.ready {
		s.ready = at
	}
	l.index = int32(len(s.loops))
	s.loops = append(s.loops, l)
}

// first returns the loop that pop takes out. The queue must not be empty.
func (q *queue) first() *Loop {
	s := q.front
	if s.head == 0 { // claiming reads the start of each loop, with the lock held
		for _, l := range s.loops[:min(len(s.loops), prefetchAhead)] {
			l.prefetchStart()
		}
	}
	if ahead := s.head + prefetchAhead; ahead < len(s.loops) {
		s.loops[ahead].prefetchStart()
	}
	return s.loops[s.head]
}

func (q *queue) pop() {
	s := q.front
	s.loops[s.head] = nil
	s.head++
	if s.head == len(s.loops) {
		q.drop(s)
	}
}

// remove takes out a loop, given the time that it was pushed with.
func (q *queue) remove(l *Loop, at time.Duration) {
	s := *q.find(keyOf(at))
	last := len(s.loops) - 1
	moved := s.loops[last]
	s.loops[l.index], moved.index = moved, l.index
	s.loops[last] = nil
	s.loops = s.loops[:last]
	if s.head == last {
		q.drop(s)
	}
}

func (q *queue) bucketOf(key int64) *bucket { return &q.buckets[key&(lap-1)] }

// find returns the link to the slot with this key, or to where it belongs.
func (q *queue) find(key int64) **slot {
	link := &q.bucketOf(key).first
	for *link != nil && (*link).key < key {
		link = &(*link).next
	}
	return link
}

func (q *queue) slotFor(key int64) *slot {
	if q.buckets == nil {
		q.buckets = new([lap]bucket)
	}
	link := q.find(key)
	s := *link
	if s != nil && s.key == key {
		return s
	}
	if last := len(q.spare) - 1; last >= 0 {
		s, q.spare = q.spare[last], q.spare[:last]
	} else {
		s = new(slot)
	}
	*s = slot{key: key, loops: s.loops[:0], next: *link}
	*link = s
	q.bucketOf(key).key = q.bucketOf(key).first.key
	q.slots++
	if q.front == nil || key < q.front.key {
		q.front = s
	}
	return s
}

func (q *queue) drop(s *slot) {
	*q.find(s.key) = s.next
	if b := q.bucketOf(s.key); b.first != nil {
		b.key = b.first.key
	}
	q.slots--
	if s == q.front {
		q.front = q.firstAfter(s.key)
	}
	if s == q.latest {
		q.latest = nil
	}
	s.next = nil
	if len(q.spare) < maxSpareSlots {
		q.spare = append(q.spare, s)
	}
}

// firstAfter searches one lap for the earliest slot, given a key that all are beyond.
func (q *queue) firstAfter(key int64) *slot {
	var earliest bucket
	for next := key + 1; next <= key+lap && q.slots > 0; next++ {
		switch b := q.bucketOf(next); {
		case b.first == nil:
		case b.key == next:
			return b.first
		case earliest.first == nil || b.key < earliest.key:
			earliest = *b
		}
	}
	return earliest.first
}
