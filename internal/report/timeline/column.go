package timeline

import (
	"math"
	"math/bits"
	"slices"
)

// Missing stands for a value that a log lacks.
const Missing = math.MinInt64

// Column is a list of numbers that only grows. A log has millions of frames, whose figures are close
// to their neighbours' and have few decimals, so each takes about two bytes here, and none is rounded.
// A copy of a Column shares its storage, and is valid only until either grows.
type Column[T ~int64] struct {
	chunks []*chunk
	tail   []T // too few to fill a chunk
}

// chunk holds each value as a code of width bits: 0 for Missing, and otherwise 1 + (value − least) ÷ step.
type chunk struct {
	least, step uint64
	width       uint
	codes       []uint64
}

const chunkLen = 256

// allOnes is the codes of every chunk whose values are equal, as those of a flag mostly are.
var allOnes = slices.Repeat([]uint64{math.MaxUint64}, chunkLen/64)

// Len returns the number of values.
func (c *Column[T]) Len() int { return len(c.chunks)*chunkLen + len(c.tail) }

// At returns value i, or Missing if the column is not that long.
func (c *Column[T]) At(i int) T {
	if k := uint(i) / chunkLen; k < uint(len(c.chunks)) {
		return T(c.chunks[k].at(uint(i) % chunkLen))
	}
	if i < c.Len() {
		return c.tail[uint(i)%chunkLen]
	}
	return Missing
}

// Add appends a value.
func (c *Column[T]) Add(value T) {
	c.tail = append(c.tail, value)
	if len(c.tail) == chunkLen {
		c.chunks, c.tail = append(c.chunks, pack(c.tail)), c.tail[:0]
	}
}

func pack[T ~int64](values []T) *chunk {
	least, most, missing := T(int64(math.MaxInt64)), T(int64(Missing)), false
	for _, value := range values {
		if value != Missing {
			least, most = min(least, value), max(most, value)
		} else {
			missing = true
		}
	}
	if least == most && !missing {
		return &chunk{least: uint64(least), width: 1, codes: allOnes}
	}
	c := &chunk{least: uint64(least)}
	for _, value := range values {
		if value != Missing && value != least && c.step != 1 {
			c.step = gcd(uint64(value)-c.least, c.step)
		}
	}
	c.step = max(c.step, 1)
	c.width = uint(bits.Len64(1 + (uint64(most)-c.least)/c.step))
	c.codes = make([]uint64, chunkLen/64*c.width)
	for i, value := range values {
		if value == Missing {
			continue
		}
		code, bit := 1+(uint64(value)-c.least)/c.step, uint(i)*c.width
		c.codes[bit/64] |= code << (bit % 64)
		c.codes[(bit+c.width-1)/64] |= code >> (64 - bit%64) // what is left for the next word, if anything
	}
	return c
}

func (c *chunk) at(i uint) int64 {
	bit := i * c.width
	code := (c.codes[bit/64]>>(bit%64) | c.codes[(bit+c.width-1)/64]<<(64-bit%64)) & (1<<c.width - 1)
	if code == 0 {
		return Missing
	}
	return int64(c.least + (code-1)*c.step)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
