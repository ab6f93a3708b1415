// Package input hands each input event to exactly one tick.
//
// A frame may run no ticks or several, so input that is read once a frame gets lost
// or is acted on twice. Push events into a [Buffer] as they come, from the frame's
// poll or from any goroutine, and call [Buffer.Take] once in every tick. Events wait
// through pauses and frames that have no tick, and a press and release within one
// frame both arrive, in order.
//
// If events have times, a [Stamped] gives each to the tick in which it happened.
package input

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// Config describes a [Buffer] or a [Stamped]. The zero value suits a keyboard, a mouse and a pad.
type Config struct {
	// Capacity is the most events that can wait for a tick, up to 2^24. Room for them all is made at once.
	//
	// By default a queue has room for 4,096 events, and grows while no tick takes them, as in a pause.
	// Its limit is then 2^23 events: over two hours of a 1 kHz mouse, or 17 minutes at 8 kHz.
	Capacity int
}

const (
	defaultRoom, defaultLimit = 4096, 1 << 23
	maxCapacity               = 1 << 24
)

// size is how many events a queue has room for in steady play, and how many it may grow to hold.
type size struct{ room, limit int }

func (c Config) size() (size, error) {
	if c.Capacity < 0 || c.Capacity > maxCapacity {
		return size{}, fmt.Errorf("input: Capacity is %d; want from 1 to %d, or 0 for the default", c.Capacity, maxCapacity)
	}
	return size{cmp.Or(c.Capacity, defaultRoom), cmp.Or(c.Capacity, defaultLimit)}, nil
}

// shrink gives back the memory that a long pause took, once the events fit the usual room
// again. It keeps a slice that has grown only a little, so that bursts do not allocate each time.
func shrink[E any](events []E, room int) []E {
	if cap(events) <= 16*room || len(events) > room {
		return events
	}
	return append(make([]E, 0, room), events...)
}

// Buffer is a bounded queue of events of type E. It allocates nothing in steady play.
type Buffer[E any] struct {
	size
	taken []E // lent to the latest tick

	mu      sync.Mutex // held only to add one event or to swap the slices
	waiting []E
	lost    int64
}

// NewBuffer returns an empty Buffer.
func NewBuffer[E any](cfg Config) (*Buffer[E], error) {
	size, err := cfg.size()
	if err != nil {
		return nil, err
	}
	return &Buffer[E]{size: size, taken: make([]E, 0, size.room), waiting: make([]E, 0, size.room)}, nil
}

// Push adds an event for the next tick. It is safe from any goroutine, and never
// waits for room: a buffer at its limit keeps what it has, counts the event as lost and
// reports false.
func (b *Buffer[E]) Push(event E) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == b.limit {
		b.lost++
		return false
	}
	b.waiting = append(b.waiting, event)
	return true
}

// Take returns the events pushed since the last Take, oldest first, and how many
// more came after the buffer had reached its limit. See [Config.Capacity].
//
// The slice is valid until the next Take. Only one goroutine may take at a time.
func (b *Buffer[E]) Take() (events []E, lost int64) {
	clear(b.taken) // so that old events do not keep what they point to alive
	empty := shrink(b.taken[:0], b.room)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.taken, b.waiting = b.waiting, empty
	lost, b.lost = b.lost, 0
	return slices.Clip(b.taken), lost
}
