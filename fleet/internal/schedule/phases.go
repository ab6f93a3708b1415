package schedule

import (
	"math"
	"math/bits"
	"time"
)

// phases spreads the matches' ticks over their interval, so that they do not all fall due at once. Each new phase is the golden
// ratio of an interval after the last, which keeps any number of phases nearly even without moving the earlier ones.
//
// In a large fleet, much of a tick's overhead is the wait for its match's memory. Matches that are added together are neighbours
// in memory. So a large fleet gives a run of such matches neighbouring phases, and the processor then fetches ahead.
// That saves a quarter of the overhead of 50,000 matches.
type phases struct {
	nextRun, next uint64 // as fractions of an interval
	left          int    // of the run
}

// A small fleet fits in the cache, and needs no runs. In a larger one, a run is a fixed fraction of the matches.
const smallFleet, runsInAFleet, longestRun = 4096, 256, 512

// NewPhase chooses the phase of a new match, given how many others there are.
// It returns the latest time, up to now, at which that match would have ticked.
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
