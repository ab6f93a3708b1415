package stats

// ring keeps the latest values pushed into it.
type ring[T any] struct {
	values        []T
	oldest, count int
}

func newRing[T any](capacity int) ring[T] { return ring[T]{values: make([]T, capacity)} }

func (r *ring[T]) full() bool { return r.count == len(r.values) }
func (r *ring[T]) reset()     { r.oldest, r.count = 0, 0 }

// at returns the value i places after the oldest.
func (r *ring[T]) at(i int) *T { return &r.values[r.index(i)] }

func (r *ring[T]) push(value *T) {
	*r.at(r.count) = *value
	if r.full() {
		r.oldest = r.index(1)
	} else {
		r.count++
	}
}

func (r *ring[T]) index(i int) int {
	if i += r.oldest; i >= len(r.values) {
		return i - len(r.values)
	}
	return i
}
