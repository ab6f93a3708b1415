package capture

import (
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/takt/takt/internal/ring"
)

// store holds a Ring's frames in blocks, so that it knows its size, and never moves a frame to grow.
type store struct {
	length       time.Duration
	checkpointed bool // the game makes checkpoints; only the loop's goroutine uses it

	mu        sync.Mutex
	blocks    ring.Ring[block]
	aged      int // how many of the blocks forgetOld has looked at
	spares    []block
	bytes     int // of the blocks and the spares
	borrowers int // while there are any, no block is used again
}

// block is consecutive frames. Only the newest block grows, and nothing in a block changes.
type block struct {
	checkpoint []byte // the game before the first frame, or nil
	frames     []kept
	notes      []byte // of all the frames, end to end
}

type kept struct {
	record
	notes int // their length
}

const (
	// maxStoreBytes leaves 4 of the stated 128 MiB for the Ring's other buffers.
	maxStoreBytes = 124 << 20
	blockFrames   = 64
	blockNotes    = 64 << 10
	mostSpares    = 64
)

func (b *block) bytes() int {
	const place = 2 * unsafe.Sizeof(*b) // in store.blocks, which doubles as it grows
	return int(place) + cap(b.checkpoint) + cap(b.frames)*int(unsafe.Sizeof(kept{})) + cap(b.notes)
}

func (b *block) full() bool { return len(b.frames) == blockFrames || len(b.notes) >= blockNotes }

func (k *kept) began() time.Duration { return k.frame.UITime - k.frame.Delta }

func (s *store) newest() *block { return s.blocks.At(s.blocks.Len() - 1) }

func (s *store) latest() *kept { return &s.newest().frames[len(s.newest().frames)-1] }

// add keeps a frame, and the checkpoint before it if there is one. So many bytes are held for the next.
func (s *store) add(r *record, notes, checkpoint []byte, held int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.blocks.Len() > 0 && s.latest().frame.Index+1 != r.frame.Index { // a replay could not pass the gap
		s.drop(s.blocks.Len())
	}
	if s.blocks.Len() == 0 || checkpoint != nil || s.newest().full() {
		b := s.takeSpare()
		b.checkpoint = checkpoint
		s.blocks.Push(b)
		s.bytes += b.bytes()
	}
	b := s.newest()
	s.bytes -= b.bytes()
	b.frames, b.notes = append(b.frames, kept{*r, len(notes)}), append(b.notes, notes...)
	s.bytes += b.bytes()
	s.forgetOld(r.frame.UITime - s.length)
	s.shrink(maxStoreBytes - held)
}

// forgetOld drops the blocks from before a time, as far as it can and still start at a checkpoint.
func (s *store) forgetOld(before time.Duration) {
	for ; s.aged < s.blocks.Len() && s.blocks.At(s.aged).frames[0].began() <= before; s.aged++ {
		needsFirst := s.checkpointed && s.blocks.At(0).checkpoint != nil
		if !needsFirst || s.blocks.At(s.aged).checkpoint != nil {
			s.drop(s.aged)
		}
	}
}

// shrink keeps one spare, so that a ring at its limit does not allocate for every block.
func (s *store) shrink(limit int) {
	for s.bytes > limit && (len(s.spares) > 1 || s.blocks.Len() > 1) {
		if len(s.spares) > 1 {
			s.takeSpare()
		} else {
			s.drop(1)
		}
	}
}

// drop forgets the oldest blocks.
func (s *store) drop(count int) {
	s.aged = max(s.aged-count, 0)
	for range count {
		b := s.blocks.Pop()
		s.bytes -= b.bytes()
		if s.borrowers == 0 && len(s.spares) < mostSpares {
			spare := block{frames: b.frames[:0], notes: b.notes[:0]}
			s.spares, s.bytes = append(s.spares, spare), s.bytes+spare.bytes()
		}
	}
}

// takeSpare returns an empty block, which is not counted in s.bytes.
func (s *store) takeSpare() (b block) {
	if last := len(s.spares) - 1; last >= 0 {
		b, s.spares[last] = s.spares[last], block{}
		s.spares, s.bytes = s.spares[:last], s.bytes-b.bytes()
	}
	return b
}

func (s *store) empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.blocks.Len() == 0
}

// borrow returns the frames to save, which last until giveBack. They start at the
// first checkpoint. With none, they are the fewest that cover the ring's length.
func (s *store) borrow() []block {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrowers++
	blocks := make([]block, s.blocks.Len())
	for i := range blocks {
		blocks[i] = *s.blocks.At(i)
	}
	if first := slices.IndexFunc(blocks, func(b block) bool { return b.checkpoint != nil }); first >= 0 || len(blocks) == 0 {
		return blocks[max(first, 0):]
	}
	b, before := &blocks[0], s.latest().frame.UITime-s.length
	for len(b.frames) > 1 && b.frames[1].began() <= before {
		b.frames, b.notes = b.frames[1:], b.notes[b.frames[0].notes:]
	}
	return blocks
}

func (s *store) giveBack() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrowers--
}
