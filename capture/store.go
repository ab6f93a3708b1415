package capture

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt/internal/ring"
)

// store holds a Ring's frames in blocks, so that it knows its size, and never moves a frame to grow.
type store struct {
	length       time.Duration
	checkpointed bool // the game makes checkpoints; only the loop's goroutine uses it

	mu        sync.Mutex
	blocks    ring.Ring[block]
	packer    packer        // of the newest block
	ended     time.Duration // the UITime of the latest frame
	addedAt   time.Time     // when it was added
	aged      int           // how many of the blocks forgetOld has looked at
	spares    []block
	bytes     int // of the blocks and the spares
	usual     int // bytes, as of the latest frame that ran a tick or followed a checkpoint
	borrowers int // saves in progress; while there are any, no block is reused
}

const (
	// maxStoreBytes leaves 4 of the stated 128 MiB for the Ring's other buffers.
	maxStoreBytes = 124 << 20
	mostSpares    = 64
)

func (s *store) newest() *block { return s.blocks.At(s.blocks.Len() - 1) }

// add keeps a frame, and the checkpoint before it if there is one. The caller holds so many bytes for the next checkpoint.
func (s *store) add(r *record, notes notes, checkpoint []byte, held int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.broken != nil {
		s.drop(s.blocks.Len())
	}
	if s.blocks.Len() == 0 || checkpoint != nil || s.newest().full() {
		b := s.takeSpare()
		b.checkpoint, b.began = checkpoint, r.frame.UITime
		s.blocks.Push(b)
		s.bytes += b.bytes()
	}
	b := s.newest()
	s.bytes -= b.bytes()
	b.add(&s.packer, r, notes)
	s.ended, s.addedAt = r.frame.UITime, time.Now()
	s.bytes += b.bytes()
	s.forgetOld(r.frame.UITime - s.length)
	// A game that makes its checkpoints in ticks makes none in a pause, while its messages may come for ever.
	// So once those have made the ring half as large again, give up the old checkpoint and keep only the ring's length.
	if r.frame.TickCount > 0 || checkpoint != nil {
		s.usual = s.bytes
	} else if len(notes.given) > 0 && s.bytes > s.usual+s.usual/2+blockBytes && s.aged > 1 {
		s.drop(s.aged - 1)
	}
	s.shrink(maxStoreBytes - held)
}

// forgetOld drops the blocks from before a time, but keeps those that a replay needs to start at a checkpoint.
func (s *store) forgetOld(before time.Duration) {
	for ; s.aged < s.blocks.Len() && s.blocks.At(s.aged).began <= before; s.aged++ {
		needsFirst := s.checkpointed && s.blocks.At(0).checkpoint != nil
		if !needsFirst || s.blocks.At(s.aged).checkpoint != nil {
			s.drop(s.aged)
		}
	}
}

// shrink drops spares and then blocks until the store is within limit. It keeps one spare, so that a ring at its limit does not allocate for every block.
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
		if s.borrowers == 0 && len(s.spares) < mostSpares && len(b.packed) <= keptBytes {
			spare := block{packed: b.packed[:0], rates: b.rates[:0]}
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

// silence returns for how long no frame has been added.
func (s *store) silence() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.addedAt)
}

// borrow returns the frames to save, which last until giveBack. They start at the
// first checkpoint. With none, they cover the ring's length: see rowsFrom.
func (s *store) borrow() (_ []block, from time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrowers++
	blocks := make([]block, s.blocks.Len())
	for i := range blocks {
		blocks[i] = *s.blocks.At(i)
	}
	if first := slices.IndexFunc(blocks, func(b block) bool { return b.checkpoint != nil }); first >= 0 || len(blocks) == 0 {
		return blocks[max(first, 0):], math.MinInt64
	}
	return blocks, s.ended - s.length
}

// borrowLatest is borrow for the frames that cover length, with no checkpoint.
func (s *store) borrowLatest(length time.Duration) (blocks []block, from time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrowers++
	from = s.ended - max(length, 1)
	for i := range s.blocks.Len() {
		if i+1 == s.blocks.Len() || s.blocks.At(i+1).began > from {
			blocks = append(blocks, *s.blocks.At(i))
			blocks[len(blocks)-1].checkpoint = nil
		}
	}
	return blocks, from
}

func (s *store) giveBack() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.borrowers--
}
