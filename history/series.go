package history

import (
	"sort"

	"github.com/takt/takt/internal/ring"
)

// series is values in order of their keys. When it is full it forgets the earliest.
type series[V any] struct{ ring.Ring[entry[V]] }

type entry[V any] struct {
	key   int64
	value V
}

func newSeries[V any](capacity int) series[V] { return series[V]{ring.New[entry[V]](capacity)} }

// upTo returns how many entries have a key no greater than key.
func (s *series[V]) upTo(key int64) int {
	return sort.Search(s.Len(), func(i int) bool { return s.At(i).key > key })
}

func (s *series[V]) put(key int64, value V) {
	place := s.upTo(key)
	if place > 0 && s.At(place-1).key == key {
		s.At(place - 1).value = value
		return
	}
	if s.Full() {
		if place == 0 {
			return
		}
		s.Pop()
		place--
	}
	s.Push(entry[V]{})
	for i := s.Len() - 1; i > place; i-- {
		*s.At(i) = *s.At(i - 1)
	}
	*s.At(place) = entry[V]{key, value}
}

// around returns the values on each side of key + part, and how far that is from one to
// the other. The series must not be empty.
func (s *series[V]) around(key int64, part float64) (before, after *V, along float64) {
	place := s.upTo(key)
	low, high := s.At(max(place-1, 0)), s.At(min(place, s.Len()-1))
	if low != high {
		along = (float64(uint64(key-low.key)) + part) / float64(uint64(high.key-low.key))
	}
	return &low.value, &high.value, along
}
