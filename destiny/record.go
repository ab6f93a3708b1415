package destiny

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
)

// Record is what Destiny publishes of each frame, byte for byte. It is
// little-endian, and the bytes of unknown meaning are zero.
type Record [56]byte

const (
	frameTimeAt    = 0x0C
	gameStepAt     = 0x10
	ticksAt        = 0x14
	accumulatedAt  = 0x18
	hasTicksAt     = 0x28
	samplesInputAt = 0x29
	tickRunsAt     = 0x2A
	queueEmptyAt   = 0x2B // and 0x2C
)

func recordOf(frame *takt.Frame) (r Record) {
	step := time.Duration(float64(frame.Delta) * frame.Scale)
	ticks := uint32(frame.Destiny.Accumulated)
	switch {
	case frame.Forced || frame.Paused || frame.Destiny.FixedClock:
		step, ticks = frame.GameDelta, uint32(frame.TickCount)
	case frame.SkipInput:
		step = frame.GameDelta
	case frame.Destiny.ForcedOne:
		step = frame.TickRate.Interval()
	}
	binary.LittleEndian.PutUint32(r[frameTimeAt:], math.Float32bits(float32(frame.Delta.Seconds())))
	binary.LittleEndian.PutUint32(r[gameStepAt:], math.Float32bits(float32(step.Seconds())))
	binary.LittleEndian.PutUint32(r[ticksAt:], ticks)
	binary.LittleEndian.PutUint32(r[accumulatedAt:], uint32(frame.Destiny.Accumulated))
	r[hasTicksAt] = flag(ticks > 0)
	r[samplesInputAt] = flag(!frame.SkipInput)
	r[tickRunsAt] = flag(frame.TickCount > 0)
	r[queueEmptyAt] = flag(frame.OwedTicks == 0)
	r[queueEmptyAt+1] = r[queueEmptyAt]
	return r
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// FrameTime returns the frame's real length in seconds (0x0C).
func (r Record) FrameTime() float32 { return math.Float32frombits(r.word(frameTimeAt)) }

// GameStep returns the game time step in seconds (0x10).
func (r Record) GameStep() float32 { return math.Float32frombits(r.word(gameStepAt)) }

// Ticks returns the frame's tick count (0x14). With the fixed clock off that is
// the accumulator's count, of which one runs now and the rest are queued.
func (r Record) Ticks() int32 { return int32(r.word(ticksAt)) }

// Accumulated returns the accumulator's count, before the fixed clock overrides it (0x18).
func (r Record) Accumulated() int32 { return int32(r.word(accumulatedAt)) }

// SamplesInput is false on a frame that runs a queued tick (0x29).
func (r Record) SamplesInput() bool { return r[samplesInputAt] != 0 }

// TickRuns reports whether the frame runs a tick, queued or not (0x2A).
func (r Record) TickRuns() bool { return r[tickRunsAt] != 0 }

// QueueEmpty reports whether no tick is left queued (0x2B and 0x2C).
func (r Record) QueueEmpty() bool { return r[queueEmptyAt] != 0 }

func (r Record) word(at int) uint32 { return binary.LittleEndian.Uint32(r[at:]) }

// Publisher holds the two copies of the record. The loop's goroutine publishes,
// and never waits; any goroutine reads. The zero value is ready to use.
type Publisher struct {
	copies    [2][len(Record{}) / 8]atomic.Uint64
	published atomic.Uint64 // its low bit names the copy last written
}

// Publish writes the frame's record over the older copy, then names that copy.
func (p *Publisher) Publish(frame takt.Frame) {
	record, next := recordOf(&frame), p.published.Load()+1
	for i := range p.copies[next%2] {
		p.copies[next%2][i].Store(binary.LittleEndian.Uint64(record[8*i:]))
	}
	p.published.Store(next)
}

// Latest returns the record last published, never torn.
func (p *Publisher) Latest() Record {
	for {
		// The writer comes back to a copy only after it has named the other.
		published := p.published.Load()
		if record := p.read(published % 2); p.published.Load() == published {
			return record
		}
	}
}

// Copies returns both copies and the byte that names the one last written. Call it
// from the goroutine that publishes.
func (p *Publisher) Copies() (copies [2]Record, written byte) {
	return [2]Record{p.read(0), p.read(1)}, byte(p.published.Load() % 2)
}

func (p *Publisher) read(which uint64) (r Record) {
	for i := range p.copies[which] {
		binary.LittleEndian.PutUint64(r[8*i:], p.copies[which][i].Load())
	}
	return r
}
