// Package ring holds the latest values of a series: [Ring] in order of arrival, and [Window] sorted as well.
package ring

// Ring is a queue in a circular buffer. The zero value is empty, and has no room yet.
type Ring[T any] struct {
	values        []T
	oldest, count int
}

// New returns an empty ring with room for so many values.
func New[T any](capacity int) Ring[T] { return Ring[T]{values: make([]T, capacity)} }

// Len returns the number of values.
func (r *Ring[T]) Len() int { return r.count }

// Full reports whether Push would have to grow the ring.
func (r *Ring[T]) Full() bool { return r.count == len(r.values) }

// At returns the value i places after the oldest, for i below Len.
func (r *Ring[T]) At(i int) *T { return &r.values[r.index(i)] }

// Push adds a value after the newest. It grows a full ring.
func (r *Ring[T]) Push(value T) {
	if r.Full() {
		grown := make([]T, max(2*r.count, 2))
		copy(grown[copy(grown, r.values[r.oldest:]):], r.values[:r.oldest])
		r.values, r.oldest = grown, 0
	}
	*r.At(r.count) = value
	r.count++
}

// Overwrite adds a copy of *value after the newest. A full ring loses its oldest.
func (r *Ring[T]) Overwrite(value *T) {
	*r.At(r.count) = *value
	if r.Full() {
		r.oldest = r.index(1)
	} else {
		r.count++
	}
}

// Pop takes out the oldest value. The ring must not be empty.
func (r *Ring[T]) Pop() T {
	var zero T
	value := *r.At(0)
	*r.At(0) = zero // so that what it points to can be collected
	r.oldest, r.count = r.index(1), r.count-1
	return value
}

// PopNewest takes out the newest value. The ring must not be empty.
func (r *Ring[T]) PopNewest() {
	var zero T
	r.count--
	*r.At(r.count) = zero
}

// Remove takes out value i, and keeps the order of the rest.
func (r *Ring[T]) Remove(i int) {
	for ; i > 0; i-- {
		*r.At(i) = *r.At(i - 1)
	}
	r.Pop()
}

// Clear empties the ring, and keeps its room.
func (r *Ring[T]) Clear() {
	for r.count > 0 {
		r.Pop()
	}
}

func (r *Ring[T]) index(i int) int {
	i += r.oldest
	if i >= len(r.values) {
		return i - len(r.values)
	}
	return i
}
