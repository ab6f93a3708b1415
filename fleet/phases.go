package fleet

import (
	"math"
	"math/bits"
	"time"
)

// phases deals out phases by the golden ratio, which keeps any number of them
// close to evenly spread without moving those already dealt.
//
// In a large fleet, runs of loops get neighbouring phases. Loops that are added together
// lie together in memory, so they then share the cost of fetching it.
type phases struct {
	turn, next uint64 // as fractions of an interval
	left       int    // of the run
}

const (
	loopsPerRunStep = 2048
	longestRun      = 64
)

// newPhase returns the last time, up to now, on a grid with the next phase.
func (f *Fleet) newPhase(now, interval time.Duration) time.Duration {
	const golden = 0x9E3779B97F4A7C15 // 2^64 / φ
	p, loops := &f.phases, f.books.loops
	if p.left == 0 {
		p.next, p.left = p.turn, min(max(loops/loopsPerRunStep, 1), longestRun)
		p.turn += golden
	}
	phase, _ := bits.Mul64(p.next, uint64(interval))
	p.next += math.MaxUint64 / uint64(max(loops, 1))
	p.left--
	return now - (now%interval+interval-time.Duration(phase))%interval
}
