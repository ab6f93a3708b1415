// Package input hands each input event to exactly one tick.
//
// A frame may run no ticks or several, so input that is read once a frame gets lost
// or is acted on twice. Push events into a [Buffer] as they come, from the frame's
// poll or from any goroutine, and call [Buffer.Take] once in every tick. Events wait
// through frames that have no tick, and a press and release within one frame both
// arrive, in order.
//
// If events have times, a [Stamped] gives each to the tick in which it happened.
package input

import (
	"cmp"
	"fmt"
	"sync"
)

// Config describes a [Buffer] or a [Stamped]. The zero value suits a keyboard, a mouse and a pad.
type Config struct {
	// Capacity is the most events that can wait for a tick, up to 2^24. The default
	// is 4,096: half a second of an 8 kHz mouse.
	Capacity int
}

const (
	defaultCapacity = 4096
	maxCapacity     = 1 << 24
)

func (c Config) capacity() (int, error) {
	if c.Capacity < 0 || c.Capacity > maxCapacity {
		return 0, fmt.Errorf("input: Capacity is %d; want from 1 to %d, or 0 for the default", c.Capacity, maxCapacity)
	}
	return cmp.Or(c.Capacity, defaultCapacity), nil
}

// Buffer is a bounded queue of events of type E. It allocates nothing once made.
type Buffer[E any] struct {
	taken []E // lent to the latest tick

	mu      sync.Mutex // held only to copy one event or to swap the slices
	waiting []E
	lost    int64
}

// NewBuffer returns an empty Buffer.
func NewBuffer[E any](cfg Config) (*Buffer[E], error) {
	capacity, err := cfg.capacity()
	if err != nil {
		return nil, err
	}
	return &Buffer[E]{taken: make([]E, 0, capacity), waiting: make([]E, 0, capacity)}, nil
}

// Push adds an event for the next tick. It is safe from any goroutine, and never
// waits for room: a full buffer keeps what it has, counts the event as lost and
// reports false.
func (b *Buffer[E]) Push(event E) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == cap(b.waiting) {
		b.lost++
		return false
	}
	b.waiting = append(b.waiting, event)
	return true
}

// Take returns the events pushed since the last Take, oldest first, and how many
// more were lost after them. If any were, a release may be among them: read the
// state of held keys afresh.
//
// The slice is valid until the next Take. Only one goroutine may take at a time.
func (b *Buffer[E]) Take() (events []E, lost int64) {
	clear(b.taken) // so that old events do not keep what they point to alive
	b.mu.Lock()
	defer b.mu.Unlock()
	b.taken, b.waiting = b.waiting, b.taken[:0]
	lost, b.lost = b.lost, 0
	return b.taken[:len(b.taken):len(b.taken)], lost
}
