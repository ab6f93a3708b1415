package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// ClockMove says how a reading of the clock compares with the highest reading before it.
type ClockMove uint8

const (
	// Forward is no earlier.
	Forward ClockMove = iota
	// Behind is a little earlier. Time stands still until the clock regains its place.
	Behind
	// Jumped is so much earlier that waiting could take hours. Time goes on from the new reading.
	Jumped
)

// Since returns the time from highest to now, which is zero if the clock has gone
// back. A step back of up to maxStepBack is Behind, and a longer one is Jumped.
func Since(highest, now, maxStepBack time.Duration) (time.Duration, ClockMove) {
	switch {
	case now >= highest && now-highest < 0: // over 292 years apart
		return math.MaxInt64, Forward
	case now >= highest:
		return now - highest, Forward
	case wide.Add(now, maxStepBack) < highest:
		return 0, Jumped
	}
	return 0, Behind
}
