package schedule

import (
	"math"
	"math/bits"
	"time"
)

// phases spreads the matches' ticks over their interval. Each new phase is a golden ratio of a
// turn after the last, which keeps any number of them nearly even without moving those already dealt.
//
// In a large fleet, most of a tick's overhead is the wait for its match's memory. Matches that are added
// together lie together, so there a run of them gets neighbouring phases, and the processor fetches ahead.
// That saves a quarter of the overhead of 50,000 matches.
type phases struct {
	nextRun, next uint64 // as fractions of an interval
	left          int    // of the run
}

// Beyond a small fleet, which fits in the cache, a run is a fixed part of the matches.
const smallFleet, runsInAFleet, longestRun = 4096, 256, 512

// NewPhase returns the last time, up to now, on the grid of a match that joins so many others.
func (s *Schedule[ID]) NewPhase(now, interval time.Duration, others int) time.Duration {
	const golden = 0x9E3779B97F4A7C15 // 2^64 / φ
	p := &s.phases
	if p.left == 0 {
		p.next, p.left = p.nextRun, 1
		if others > smallFleet {
			p.left = min(others/runsInAFleet, longestRun)
		}
		p.nextRun += golden
	}
	phase, _ := bits.Mul64(p.next, uint64(interval))
	p.next += math.MaxUint64 / uint64(max(others, 1))
	p.left--
	return now - (now%interval+interval-time.Duration(phase))%interval
}
