package timer

// queue is a binary heap of timers, least key first and then oldest first. It keeps
// each timer's place up to date, so that one can be cancelled without a search.
// container/heap would allocate for every push.
type queue[T any] []node

type node struct {
	key  int64
	id   ID
	slot int // in the slice of timers
}

func (n node) before(other node) bool {
	return n.key < other.key || n.key == other.key && n.id < other.id
}

func (q queue[T]) reached(now int64) bool { return len(q) > 0 && q[0].key <= now }

func (q *queue[T]) push(timers []timer[T], slot int, key int64) {
	*q = append(*q, node{})
	q.settle(timers, len(*q)-1, node{key, timers[slot].id, slot})
}

// remove takes out the node at place, and returns its slot.
func (q *queue[T]) remove(timers []timer[T], place int) int {
	slot, last := (*q)[place].slot, (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	if place < len(*q) {
		q.settle(timers, place, last)
	}
	return slot
}

// settle moves the hole at place up or down to where n belongs, and puts n there.
func (q queue[T]) settle(timers []timer[T], place int, n node) {
	fill := func(with node, from int) {
		q[place], timers[with.slot].place = with, place
		place = from
	}
	for place > 0 && n.before(q[(place-1)/2]) {
		fill(q[(place-1)/2], (place-1)/2)
	}
	for child := 2*place + 1; child < len(q); child = 2*place + 1 {
		if child+1 < len(q) && q[child+1].before(q[child]) {
			child++
		}
		if !q[child].before(n) {
			break
		}
		fill(q[child], child)
	}
	fill(n, place)
}
