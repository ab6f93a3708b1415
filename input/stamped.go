package input

import (
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Event is an event and when it happened in its tick.
type Event[E any] struct {
	Value E
	// Fraction, in [0, 1), is how far through the tick it happened. Its game time
	// is the tick's Time, less (1 − Fraction) × Delta.
	Fraction float64
}

// Stamped is a bounded queue that gives each event to the tick in which it happened,
// through hitches, pauses and scales. It allocates nothing once made.
type Stamped[E any] struct {
	taken []Event[E] // lent to the latest tick

	mu         sync.Mutex
	waiting    []stamped[E] // in order of stamp
	placed     int          // those before it have a position
	timeline   timeline
	lost, late int64
}

type stamped[E any] struct {
	value E
	stamp time.Duration
	position
}

// NewStamped returns an empty queue.
func NewStamped[E any](cfg Config) (*Stamped[E], error) {
	capacity, err := cfg.capacity()
	if err != nil {
		return nil, err
	}
	return &Stamped[E]{taken: make([]Event[E], 0, capacity), waiting: make([]stamped[E], 0, capacity)}, nil
}

// Push adds an event that happened at a time on the clock of [takt.Frame.Stamp], such as
// [takt.Loop.Now]. It is safe from any goroutine. A full queue counts the event as lost and reports false.
func (s *Stamped[E]) Push(event E, stamp time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == cap(s.waiting) {
		s.lost++
		return false
	}
	i := sort.Search(len(s.waiting), func(i int) bool { return s.waiting[i].stamp > stamp })
	s.waiting = slices.Insert(s.waiting, i, stamped[E]{value: event, stamp: stamp})
	if i < s.placed {
		s.waiting[i].position, s.placed = s.timeline.at(stamp), s.placed+1
	}
	return true
}

// Mark tells the queue how game time ran in a frame. Call it on every frame, before the ticks.
func (s *Stamped[E]) Mark(frame takt.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timeline.count > 0 && frame.Stamp < s.timeline.latest().stamp-s.timeline.startsAfter { // the clock has gone back
		for i := range s.waiting {
			s.waiting[i].stamp = min(s.waiting[i].stamp, frame.Stamp)
		}
	}
	s.timeline.add(&frame)
	s.place()
}

// place gives a position to the events that the frames so far cover.
func (s *Stamped[E]) place() {
	for ; s.timeline.count > 0 && s.placed < len(s.waiting) && s.waiting[s.placed].stamp <= s.timeline.latest().stamp; s.placed++ {
		s.waiting[s.placed].position = s.timeline.at(s.waiting[s.placed].stamp)
	}
}

// Take returns the events of a tick, oldest first, and how many have been lost since the last
// Take. An event whose tick has already run comes at fraction 0, and is counted by [Stamped.Late].
//
// The slice is valid until the next Take. Only one goroutine may take at a time.
func (s *Stamped[E]) Take(tick takt.Tick) (events []Event[E], lost int64) {
	clear(s.taken) // so that old events do not keep what they point to alive
	s.taken = s.taken[:0]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place()
	for _, e := range s.waiting[:s.placed] {
		if e.ticks >= tick.Index {
			break
		}
		if e.ticks+1 < tick.Index {
			e.fraction, s.late = 0, s.late+1
		}
		s.taken = append(s.taken, Event[E]{e.value, e.fraction})
	}
	s.waiting, s.placed = slices.Delete(s.waiting, 0, len(s.taken)), s.placed-len(s.taken)
	lost, s.lost = s.lost, 0
	return s.taken[:len(s.taken):len(s.taken)], lost
}

// Late returns how many events have come after their ticks had run.
func (s *Stamped[E]) Late() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.late
}
