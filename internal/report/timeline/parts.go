package timeline

import (
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
)

// Parts divides a frame time into update, draw and present. The remainder was spent waiting.
// A recording has millions of frames, so the fields that few frames need are behind a pointer.
type Parts struct {
	Update, Draw, Present time.Duration
	rare                  *Rare
	Ticks                 int32
	tickLoad, drawLoad    float64 // drawLoad is negative if there was no draw
	hz                    float32 // the frame rate that the loop aimed for
	Mark                  GapKind // Load, LowerRate or NoGap
	chosen                bool    // the game chose hz, and not a host
}

// Rare is what most frames do not have.
type Rare struct {
	DroppedTicks int64
	// Late is the verdict on the next frame, if this one made it late.
	Late *measure.Late
	// Zones start from the frame's start. Their names come from the file, so they need escaping.
	Zones []takt.Span
	// Shown is the report of this frame, from a later row.
	Shown takt.Shown
}

// Rare returns the zero value for an ordinary frame.
func (p *Parts) Rare() Rare {
	if p.rare == nil {
		return Rare{}
	}
	return *p.rare
}

func (p *Parts) edit() *Rare {
	if p.rare == nil {
		p.rare = new(Rare)
	}
	return p.rare
}

// Load returns the frame's part of the headroom.
func (p *Parts) Load() engine.Load {
	if math.IsNaN(p.tickLoad) {
		return engine.Load{}
	}
	return engine.LoadOf(p.tickLoad, int(p.Ticks), p.drawLoad, p.Rare().DroppedTicks)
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
