package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// ClockMove is how a clock's reading stands to the highest one before it.
type ClockMove uint8

const (
	// Forward is no earlier.
	Forward ClockMove = iota
	// Behind is a little earlier. Time stands still until the clock regains its place.
	Behind
	// Jumped is too much earlier to wait for, which could take hours. Time goes on from it.
	Jumped
)

// Since returns the time from highest to now, which is zero if the clock has gone
// back. A step back of up to patience is waited out.
func Since(highest, now, patience time.Duration) (time.Duration, ClockMove) {
	switch {
	case now >= highest && now-highest < 0: // over 292 years apart
		return math.MaxInt64, Forward
	case now >= highest:
		return now - highest, Forward
	case wide.Add(now, patience) < highest:
		return 0, Jumped
	}
	return 0, Behind
}
