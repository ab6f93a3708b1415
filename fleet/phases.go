package fleet

import (
	"math/bits"
	"time"
)

// phases deals out phases by the golden ratio, which keeps any number of them
// close to evenly spread without moving those already dealt.
type phases struct{ turn uint64 }

// before returns the last time, up to now, on a grid with the next phase.
func (p *phases) before(now, interval time.Duration) time.Duration {
	const golden = 0x9E3779B97F4A7C15 // 2^64 / φ
	phase, _ := bits.Mul64(p.turn, uint64(interval))
	p.turn += golden
	return now - (now%interval+interval-time.Duration(phase))%interval
}
