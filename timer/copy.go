package timer

// CopyFrom makes s the same as other, to save a game's timers or to roll them back. It
// allocates only if s has never been so large. Payloads are copied as values. IDs keep their
// meaning, and a tick that is run again gives its new timers the same IDs again.
func (s *Set[T]) CopyFrom(other *Set[T]) {
	if len(s.timers) > len(other.timers) {
		clear(s.timers[len(other.timers):]) // their payloads may hold memory
	}
	s.now, s.knowsDelta, s.lastID = other.now, other.knowsDelta, other.lastID
	s.timers, s.free = append(s.timers[:0], other.timers...), append(s.free[:0], other.free...)
	s.slots = index{append(s.slots.entries[:0], other.slots.entries...), other.slots.count}
	s.byTick = append(s.byTick[:0], other.byTick...)
	s.byTime = append(s.byTime[:0], other.byTime...)
	s.ready = append(s.ready[:0], other.ready...)
}
