package history

import "sort"

// series is a ring of values in order of their keys.
type series[V any] struct {
	entries      []entry[V]
	first, count int
}

type entry[V any] struct {
	key   int64
	value V
}

func newSeries[V any](capacity int) series[V] { return series[V]{entries: make([]entry[V], capacity)} }

func (s *series[V]) at(i int) *entry[V] { return &s.entries[(s.first+i)%len(s.entries)] }

// upTo returns how many entries have a key no greater than key.
func (s *series[V]) upTo(key int64) int {
	return sort.Search(s.count, func(i int) bool { return s.at(i).key > key })
}

func (s *series[V]) put(key int64, value V) {
	place := s.upTo(key)
	if place > 0 && s.at(place-1).key == key {
		s.at(place - 1).value = value
		return
	}
	if s.count == len(s.entries) {
		if place == 0 {
			return
		}
		s.first, s.count, place = (s.first+1)%len(s.entries), s.count-1, place-1
	}
	for i := s.count; i > place; i-- {
		*s.at(i) = *s.at(i - 1)
	}
	*s.at(place) = entry[V]{key, value}
	s.count++
}

// around returns the values on each side of key + part, and how far that is from one to
// the other. The series must not be empty.
func (s *series[V]) around(key int64, part float64) (before, after *V, along float64) {
	place := s.upTo(key)
	low, high := s.at(max(place-1, 0)), s.at(min(place, s.count-1))
	if low != high {
		along = (float64(uint64(key-low.key)) + part) / float64(uint64(high.key-low.key))
	}
	return &low.value, &high.value, along
}

func (s *series[V]) clear() {
	clear(s.entries)
	s.first, s.count = 0, 0
}
