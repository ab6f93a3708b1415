// Package interp keeps values that are drawn between two ticks, so that objects move smoothly at any frame rate.
//
// Set a value in each tick in which it may have changed, and read it when drawing:
//
//	for tick := range frame.Ticks() {
//		ship.move(tick.Delta)
//		ship.shown.Set(tick, ship.x, ship.y)
//	}
//	drawShip(ship.shown.At(frame))
//
// The first value is drawn where it is, and one that was not set in the latest tick stands still.
// A camera that follows an object should follow what At returns.
//
// The zero value of each type is ready to use. It can be copied, and allocates nothing. It is for
// the picture only: keep the game's own state separately, and leave these values out of saves and checksums.
package interp

import (
	"math"

	"github.com/takt/takt"
)

// Value is a value of any type, such as a vector, a rotation or a colour.
type Value[T any] struct {
	from, to T
	tick     int64
	known    bool
	first    bool // tick gave the first value
}

// Set stores the value at the end of a tick. If Set is called twice in one tick, the later call counts.
func (v *Value[T]) Set(tick takt.Tick, value T) {
	switch {
	case !v.known || v.first && tick.Index == v.tick:
		v.from, v.known, v.first = value, true, true
	case tick.Index != v.tick:
		v.from, v.first = v.to, false
	}
	v.to, v.tick = value, tick.Index
}

// Teleport goes to a value at once, with nothing drawn on the way.
func (v *Value[T]) Teleport(value T) { v.from, v.to, v.known = value, value, true }

// Shift moves both remembered values, so that motion goes on unbroken when a world wraps or its origin moves. Call
// it when you move the game's own value, before the next Set.
func (v *Value[T]) Shift(move func(T) T) { v.from, v.to = move(v.from), move(v.to) }

// At returns the value to draw in a frame, between the values of the last two ticks. blend is a linear
// interpolation, such as a vector's Lerp, and gets a share from 0 to 1.
func (v *Value[T]) At(frame takt.Frame, blend func(from, to T, share float64) T) T {
	return blend(v.from, v.to, v.share(&frame, 0))
}

// Ahead is At for one tick later. It extrapolates, by guessing that the value goes on changing as it did in the
// latest tick. That removes the lag of interpolation from the player's own object, but the object overshoots each
// stop or turn by up to a tick. blend gets a share from 1 to 2.
func (v *Value[T]) Ahead(frame takt.Frame, blend func(from, to T, share float64) T) T {
	return blend(v.from, v.to, v.share(&frame, 1))
}

func (v *Value[T]) share(frame *takt.Frame, ahead float64) float64 {
	// A value that the latest tick did not set is at rest. Under the Variable policy, the tick has reached the frame's stamp.
	if frame.LastTick != v.tick || frame.TickSource == takt.EveryFrame {
		return 1
	}
	return ahead + frame.Alpha
}

// blend is exact at a share of 1, so that an object at rest is drawn where it is.
func blend(from, to, share float64) float64 { return to + (to-from)*(share-1) }

// Float is a number. Its methods are those of [Value].
type Float struct{ v Value[float64] }

// Set stores the value at the end of a tick.
func (f *Float) Set(tick takt.Tick, value float64) { f.v.Set(tick, value) }

// Teleport goes to a value at once.
func (f *Float) Teleport(value float64) { f.v.Teleport(value) }

// Shift adds to what is remembered. See [Value.Shift].
func (f *Float) Shift(by float64) { f.v.from, f.v.to = f.v.from+by, f.v.to+by }

// At returns the value to draw in a frame.
func (f *Float) At(frame takt.Frame) float64 { return blend(f.v.from, f.v.to, f.v.share(&frame, 0)) }

// Ahead extrapolates. See [Value.Ahead].
func (f *Float) Ahead(frame takt.Frame) float64 { return blend(f.v.from, f.v.to, f.v.share(&frame, 1)) }

// Point is a place in two dimensions. Its methods are those of [Value].
type Point struct{ v Value[complex128] }

// Set stores the place at the end of a tick.
func (p *Point) Set(tick takt.Tick, x, y float64) { p.v.Set(tick, complex(x, y)) }

// Teleport goes to a place at once.
func (p *Point) Teleport(x, y float64) { p.v.Teleport(complex(x, y)) }

// Shift adds to what is remembered. See [Value.Shift].
func (p *Point) Shift(dx, dy float64) {
	p.v.from, p.v.to = p.v.from+complex(dx, dy), p.v.to+complex(dx, dy)
}

// At returns the place to draw in a frame.
func (p *Point) At(frame takt.Frame) (x, y float64) { return p.blend(p.v.share(&frame, 0)) }

// Ahead extrapolates. See [Value.Ahead].
func (p *Point) Ahead(frame takt.Frame) (x, y float64) { return p.blend(p.v.share(&frame, 1)) }

func (p *Point) blend(share float64) (x, y float64) {
	return blend(real(p.v.from), real(p.v.to), share), blend(imag(p.v.from), imag(p.v.to), share)
}

// Angle is a direction in radians, such as a heading, and turns by the shorter way. Its methods are those of [Value].
// For something that spins, such as a wheel, keep its whole rotation in a [Float].
type Angle struct{ f Float }

// Set stores the angle at the end of a tick, in any range.
func (a *Angle) Set(tick takt.Tick, radians float64) {
	v := &a.f.v
	v.Set(tick, radians)
	if turn := v.to - v.from; turn > math.Pi || turn < -math.Pi {
		v.from += 2 * math.Pi * math.RoundToEven(turn/(2*math.Pi))
	}
}

// Teleport goes to an angle at once.
func (a *Angle) Teleport(radians float64) { a.f.Teleport(radians) }

// At returns the angle to draw in a frame. It is within half a turn of the last that was set.
func (a *Angle) At(frame takt.Frame) float64 { return a.f.At(frame) }

// Ahead extrapolates. See [Value.Ahead].
func (a *Angle) Ahead(frame takt.Frame) float64 { return a.f.Ahead(frame) }
