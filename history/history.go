// Package history keeps a game's recent states by tick. For any recent time, it gives the
// two states to interpolate between. So one goroutine can draw smoothly while another ticks:
//
//	// The game's goroutine.
//	for frame := range loop.Frames(ctx) {
//		for tick := range frame.Ticks() {
//			world.Step(tick.Delta)
//			states.Put(tick.Index, world)
//		}
//		states.Mark(frame)
//	}
//
//	// The drawing goroutine.
//	from, to, fraction, ok := states.At(loop.Now() - delay)
//
// A frame's states exist only once its ticks have run, so the picture must trail the loop.
// Choose a fixed delay of one frame interval plus the longest that a frame's ticks take.
//
// An object that can respawn embeds [Teleports], so that it is neither drawn nor shot on the way.
package history

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Buffer holds the states of the latest ticks. Its methods are safe from any goroutine,
// and allocate nothing. It copies states as values, so whatever a state points to must
// not change once it has been put.
type Buffer[T any] struct {
	mu     sync.Mutex
	states series[T]       // by tick
	marks  series[float64] // the tick to draw, by stamp
}

const (
	maxCapacity = 1 << 20
	// Marks are kept a millisecond apart or more, so they cover a second at any frame rate.
	markCapacity = 1024
	markSpacing  = int64(time.Millisecond)
)

// New returns a Buffer for that many states, from 2 to 1,048,576. They
// should cover the longest delay, at the highest time scale.
func New[T any](capacity int) (*Buffer[T], error) {
	if capacity < 2 || capacity > maxCapacity {
		return nil, fmt.Errorf("history: the capacity is %d; want from 2 to %d", capacity, maxCapacity)
	}
	return &Buffer[T]{states: newSeries[T](capacity), marks: newSeries[float64](markCapacity)}, nil
}

// Put stores the state after a tick, in place of any other for that tick. Ticks may come
// with gaps and out of order. A full buffer forgets its earliest.
func (b *Buffer[T]) Put(tick int64, state T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.states.put(tick, state)
}

// Clear forgets every state and mark, as after a server's restart.
func (b *Buffer[T]) Clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.states.Clear()
	b.marks.Clear()
}

// Mark notes where the game stood at a frame's stamp, for [Buffer.At]. Call it on every
// frame, after the frame's states have been put.
func (b *Buffer[T]) Mark(frame takt.Frame) {
	b.mu.Lock()
	defer b.mu.Unlock()
	marks, stamp := &b.marks, int64(frame.Stamp)
	switch n := marks.Len(); {
	case n > 0 && stamp < marks.At(n-1).key: // the clock has gone back
		marks.Clear()
	case n > 1 && marks.At(n-1).key-marks.At(n-2).key < markSpacing:
		marks.PopNewest()
	}
	drawn := float64(frame.LastTick-1) + frame.Alpha
	if frame.TickSource == takt.EveryFrame { // the tick has brought the game all the way to the stamp
		drawn = float64(frame.LastTick)
	}
	marks.put(stamp, drawn)
}

// At returns what to draw for a time on the loop's clock: the game as it was then,
// through pauses and changes of scale. Draw fraction of the way from one state to the other.
//
// For a time after the latest frame, it returns that frame's picture. It reports false
// until there is a state and a mark.
func (b *Buffer[T]) At(now time.Duration) (from, to T, fraction float64, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.marks.Len() == 0 {
		return from, to, 0, false
	}
	before, after, along := b.marks.around(int64(now), 0)
	return b.atTick(*before + (*after-*before)*along)
}

// AtTick returns the nearest states on each side of a tick, such as 41.25, and how far
// it is from one to the other. Beyond the ticks that are held, both are the nearest state.
// If the state embeds [Teleports] and teleported between the two, both are the earlier.
// It reports false if the buffer is empty or tick is NaN.
func (b *Buffer[T]) AtTick(tick float64) (from, to T, fraction float64, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.atTick(tick)
}

// Rewind is [Buffer.AtTick] for lag compensation, in which a server judges a shot by what the shooter saw. drawn
// is the tick that the client claims to have drawn. Whatever the claim, the result is at most limit ticks before
// the newest state. Blend the two states as the client does, with [BlendMap] or [BlendSlice], so that no one is
// hit on the way to a respawn.
func (b *Buffer[T]) Rewind(drawn float64, limit int) (from, to T, fraction float64, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.states.Len() > 0 {
		drawn = max(drawn, float64(b.states.At(b.states.Len()-1).key)-float64(limit))
	}
	return b.atTick(drawn)
}

func (b *Buffer[T]) atTick(tick float64) (from, to T, fraction float64, ok bool) {
	if b.states.Len() == 0 || math.IsNaN(tick) {
		return from, to, 0, false
	}
	const farthest = 1<<63 - 1024 // the largest float64 that an int64 holds
	tick = min(max(tick, -farthest), farthest)
	whole := math.Floor(tick)
	before, after, fraction := b.states.around(int64(whole), tick-whole)
	if wholeStateTeleported(before, after) {
		after, fraction = before, 0
	}
	return *before, *after, fraction, true
}
