package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
)

// Parts is what a recording knows of a frame beyond its time. A day has millions of frames,
// so the fields are narrow, and those that few frames need are behind a pointer.
type Parts struct {
	rare               *Rare
	spent              [3]uint32 // see Spent
	tickLoad, drawLoad float32   // NaN if the frame has no timings; drawLoad is negative if there was no draw
	Hz                 float32   // the frame's target
	Ticks              int32
	States             State
	Mark               GapKind // Load, LowerRate or NoGap
}

// State is a set of conditions that a frame ran under.
type State uint16

// The states.
const (
	Paused State = 1 << iota
	Unfocused
	SlowMotion
	FastForward
	Forced
	Limited
	Behind // it owed ticks, and was running slowly
	// Chosen is set if the game chose the frame's target, and not a host. Lowered is set if that is below the rate in its config.
	Chosen
	Lowered
	Last // no frame follows it, so only its own work is judged
)

// Has reports whether the frame had a state.
func (p *Parts) Has(state State) bool { return p.States&state != 0 }

// Rare is what most frames do not have.
type Rare struct {
	DroppedTicks int64
	// Late is the ruling on the next frame, if this one made it late.
	Late *measure.Late
	// Zones start from the frame's start. Their names come from the file, so they need escaping.
	Zones []takt.Span
	// Shown is the report of this frame, from a later row.
	Shown takt.Shown

	longSpent *[3]time.Duration // if a part is too long for 32 bits
}

var ordinary Rare

// Rare returns the zero value for an ordinary frame. The result must not be changed.
func (p *Parts) Rare() *Rare { return cmp.Or(p.rare, &ordinary) }

func (p *Parts) edit() *Rare {
	if p.rare == nil {
		p.rare = new(Rare)
	}
	return p.rare
}

// Spent divides the frame time. The remainder was spent waiting.
func (p *Parts) Spent() (update, draw, present time.Duration) {
	if long := p.Rare().longSpent; long != nil {
		return long[0], long[1], long[2]
	}
	return time.Duration(p.spent[0]), time.Duration(p.spent[1]), time.Duration(p.spent[2])
}

// setSpent cuts the parts short if they add up to more than the frame time.
func (p *Parts) setSpent(frameTime time.Duration, spent [3]time.Duration) {
	for i, part := range spent {
		spent[i] = min(max(part, 0), frameTime)
		frameTime -= spent[i]
		p.spent[i] = uint32(spent[i])
	}
	if slices.Max(spent[:]) > math.MaxUint32 {
		p.edit().longSpent = new(spent)
	}
}

// Load returns the frame's part of the headroom.
func (p *Parts) Load() engine.Load {
	if math.IsNaN(float64(p.tickLoad)) {
		return engine.Load{}
	}
	return engine.LoadOf(float64(p.tickLoad), int(p.Ticks), float64(p.drawLoad), p.Rare().DroppedTicks)
}

// PartsList holds Parts in chunks, so that neither growing the list nor leaving frames out copies them.
type PartsList struct {
	chunks [][]Parts
	count  int
	picked selection
}

const chunkSize = 512

// Len returns the number of frames.
func (l *PartsList) Len() int { return l.count }

// At returns the parts of frame i.
func (l *PartsList) At(i int) *Parts {
	i = l.picked.stored(i)
	return &l.chunks[i/chunkSize][i%chunkSize]
}

// All ranges over the frames' parts in order.
func (l *PartsList) All(yield func(int, *Parts) bool) {
	for i := range l.count {
		if !yield(i, l.At(i)) {
			return
		}
	}
}

// Any reports whether some frame passes a test.
func (l *PartsList) Any(test func(*Parts) bool) bool {
	for _, p := range l.All {
		if test(p) {
			return true
		}
	}
	return false
}

func (l *PartsList) add(p Parts) {
	if l.count%chunkSize == 0 {
		l.chunks = append(l.chunks, make([]Parts, chunkSize))
	}
	l.count++
	*l.At(l.count - 1) = p
}

// pick returns a view of count frames, which shares the list's storage.
func (l PartsList) pick(frames selection, count int) PartsList {
	return PartsList{l.chunks, count, frames}
}
