package capture

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
)

// block is consecutive frames of a Ring, packed. Only the newest block grows, and nothing in a block changes.
type block struct {
	checkpoint []byte        // the game before the first frame, or nil
	began      time.Duration // the UITime of the first frame
	frames     int
	loss       error // of the first frame that lost input
	packed     []byte
	rates      []takt.Rate // the rates that the frames use; a packed rate is an index into these
}

const blockFrames, blockBytes = 64, 64 << 10

func (b *block) full() bool { return b.frames == blockFrames || len(b.packed) >= blockBytes }

func (b *block) bytes() int {
	const place = 2 * unsafe.Sizeof(*b) // in store.blocks, which doubles as it grows
	return int(place) + cap(b.checkpoint) + cap(b.packed) + cap(b.rates)*int(unsafe.Sizeof(takt.Rate{}))
}

// numbers is a record as integers. Most of them change by the same amount in every frame, so a frame is packed as a
// mask of the numbers whose change differs from the last, and then those differences. A steady server needs about 20 bytes.
type numbers [stateNumbers + len(stateKeys)]int64

// The places in numbers. The timings are first, since they move the most and the mask is a varint. The state is last.
const (
	atReady = iota
	atDeadline
	atStart
	atEnd
	atInterval
	atUpdate
	atDraw
	atPresent
	atSpin
	atStamp
	atDelta
	atIndex
	atTicks
	atDropped
	atLastTick
	atTickRate
	atFrameRate
	atScale
	atFlags
	atPacing
	atCause
	atTarget
	stateNumbers
)

// alike are pairs that move together. The first is kept as its difference from the second.
var alike = [...][2]int{
	{atEnd, atStart}, {atEnd, atUpdate}, {atEnd, atDraw}, {atEnd, atPresent}, {atReady, atStamp}, {atDeadline, atStamp},
	{stateNumbers + uiTime, atStamp}, {stateNumbers + gameTime, atStamp}, {stateNumbers + smoothDelta, atDelta},
}

// packer holds the latest frame's numbers, and how they had moved.
type packer struct{ latest, moved numbers }

func (b *block) add(p *packer, r *record, n notes) {
	if b.frames == 0 {
		*p = packer{}
	}
	b.loss = cmp.Or(b.loss, r.loss)
	var mask uint64
	var differences numbers
	for i, number := range b.numbersOf(r) {
		moved := number - p.latest[i]
		differences[i] = moved - p.moved[i]
		if differences[i] != 0 {
			mask |= 1 << i
		}
		p.remember(i, moved, b.frames)
	}
	b.packed = binary.AppendUvarint(b.packed, mask)
	for _, difference := range differences {
		if difference != 0 {
			b.packed = binary.AppendVarint(b.packed, difference)
		}
	}
	for _, part := range [...][]byte{n.found, n.given} {
		b.packed = append(binary.AppendUvarint(b.packed, uint64(len(part))), part...)
	}
	b.frames++
	// Growing leaves room that the block would hold for as long as it lives.
	if spare := cap(b.packed) - len(b.packed); b.full() && spare > len(b.packed)/8+64 {
		b.packed = append(make([]byte, 0, len(b.packed)+len(b.packed)/16), b.packed...)
	}
}

func (p *packer) remember(i int, moved int64, frame int) {
	p.latest[i] += moved
	if frame > 0 {
		p.moved[i] = moved
	}
}

// rows yields each frame. A record lasts until the next.
func (b *block) rows() iter.Seq2[*record, notes] {
	return func(yield func(*record, notes) bool) {
		var p packer
		var r record
		in := packed(b.packed)
		for frame := range b.frames {
			mask := in.number()
			for i, moved := range p.moved {
				if mask&(1<<i) != 0 {
					moved += in.signed()
				}
				p.remember(i, moved, frame)
			}
			r = b.recordOf(p.latest)
			if !yield(&r, notes{in.bytes(in.number()), in.bytes(in.number())}) {
				return
			}
		}
	}
}

func (b *block) rateNumber(rate takt.Rate) int64 {
	i := slices.Index(b.rates, rate)
	if i < 0 {
		i, b.rates = len(b.rates), append(b.rates, rate)
	}
	return int64(i)
}

func (b *block) numbersOf(r *record) numbers {
	f := &r.frame
	n := numbers{
		atIndex: f.Index, atStamp: int64(f.Stamp), atDelta: int64(f.Delta), atTicks: int64(f.TickCount), atDropped: f.DroppedTicks, atLastTick: f.LastTick,
		atTickRate: b.rateNumber(f.TickRate), atFrameRate: b.rateNumber(f.FrameRate), atScale: int64(math.Float64bits(f.Scale)),
		atPacing: int64(f.Pacing), atCause: int64(slices.Index(measure.CauseNames[:], r.cause)), atTarget: int64(r.target),
	}
	var unused codec
	for i, flag := range unused.flagsOf(r) {
		if *flag {
			n[atFlags] |= 1 << i
		}
	}
	s := stateOf(f)
	copy(n[stateNumbers:], s[:])
	for i, d := range timingsOf(&r.timing) {
		n[atReady+i] = int64(*d)
	}
	for _, pair := range alike {
		n[pair[0]] -= n[pair[1]]
	}
	return n
}

func (b *block) recordOf(n numbers) (r record) {
	for _, pair := range alike {
		n[pair[0]] += n[pair[1]]
	}
	r.frame = takt.Frame{
		Index: n[atIndex], Stamp: time.Duration(n[atStamp]), Delta: time.Duration(n[atDelta]), TickCount: int(n[atTicks]), DroppedTicks: n[atDropped], LastTick: n[atLastTick],
		TickRate: b.rates[n[atTickRate]], FrameRate: b.rates[n[atFrameRate]], Scale: math.Float64frombits(uint64(n[atScale])),
	}
	r.frame.Pacing, r.target = takt.Pacing(n[atPacing]), time.Duration(n[atTarget])
	if n[atCause] >= 0 {
		r.cause = measure.CauseNames[n[atCause]]
	}
	var unused codec
	for i, flag := range unused.flagsOf(&r) {
		*flag = n[atFlags]&(1<<i) != 0
	}
	(*state)(n[stateNumbers:]).putIn(&r.frame)
	for i, d := range timingsOf(&r.timing) {
		*d = time.Duration(n[atReady+i])
	}
	return r
}

// packed is bytes that this package has written, so reading them cannot fail.
type packed []byte

func (p *packed) number() uint64 {
	n, length := binary.Uvarint(*p)
	*p = (*p)[length:]
	return n
}

func (p *packed) signed() int64 {
	n, length := binary.Varint(*p)
	*p = (*p)[length:]
	return n
}

func (p *packed) bytes(length uint64) []byte {
	data := (*p)[:length]
	*p = (*p)[length:]
	return data
}
