// Package latest hands the newest of a series of values from one writer to any
// number of readers, without ever making the writer wait.
package latest

import (
	"sync"
	"sync/atomic"
)

// Value is a triple buffer: the writer and the readers each own one slot, and
// swap it for the third. Call Init before use.
type Value[T comparable] struct {
	slots   [3]T
	writing uint32
	spare   atomic.Uint32 // a slot's index, plus fresh if no reader has taken it

	readers sync.Mutex
	reading uint32
}

const fresh = 4

// Init deals out the slots.
func (v *Value[T]) Init() {
	v.writing, v.reading = 0, 1
	v.spare.Store(2)
}

// Store publishes a copy of *x. Only one goroutine may call it.
func (v *Value[T]) Store(x *T) {
	v.slots[v.writing] = *x
	v.writing = v.spare.Swap(v.writing|fresh) &^ fresh
}

// Load returns the value last stored, or the zero value.
func (v *Value[T]) Load() T {
	v.readers.Lock()
	defer v.readers.Unlock()
	if v.spare.Load()&fresh != 0 {
		v.reading = v.spare.Swap(v.reading) &^ fresh
	}
	return v.slots[v.reading]
}
