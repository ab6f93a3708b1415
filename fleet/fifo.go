package fleet

// fifo is a queue in a ring that grows. The zero value is empty.
type fifo[T any] struct {
	ring      []T
	head, len int
}

func (q *fifo[T]) at(i int) *T { return &q.ring[(q.head+i)%len(q.ring)] }

func (q *fifo[T]) push(item T) {
	if q.len == len(q.ring) {
		grown := make([]T, max(2*q.len, 2))
		copy(grown[copy(grown, q.ring[q.head:]):], q.ring[:q.head])
		q.ring, q.head = grown, 0
	}
	q.len++
	*q.at(q.len - 1) = item
}

// pop takes the oldest item. The queue must not be empty.
func (q *fifo[T]) pop() T {
	var zero T
	item := *q.at(0)
	*q.at(0) = zero
	q.head, q.len = (q.head+1)%len(q.ring), q.len-1
	return item
}

// remove takes out item i, and keeps the order of the rest.
func (q *fifo[T]) remove(i int) {
	for ; i > 0; i-- {
		*q.at(i) = *q.at(i - 1)
	}
	q.pop()
}
