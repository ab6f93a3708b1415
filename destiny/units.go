package destiny

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// Units is gameplay time as a later version of the engine counts it.
type Units int64

// UnitsPerSecond divides by 30, 60, 120, 144, 165 and 240, but not by 64, 128 or 1,000.
const UnitsPerSecond Units = 673_200

// Seconds returns u in seconds.
func (u Units) Seconds() float64 { return float64(u) / float64(UnitsPerSecond) }

// Timeline is the later engine's game clock. Each step carries its own length and
// timeouts are in seconds, so it works at any rate, and under takt.Variable, which
// is that engine's variable-step branch. The zero value starts at zero.
type Timeline struct {
	// Now is the time after the latest step.
	Now Units
}

// Step moves to the end of tick, and returns the length of that step. At a rate
// that does not divide the time base, lengths differ by one unit and do not drift.
func (t *Timeline) Step(tick takt.Tick) Units {
	before := t.Now
	t.Now = Units(wide.Floor(int64(max(tick.Time, 0)), int64(UnitsPerSecond), int64(time.Second)))
	return t.Now - before
}

// TimedOut reports whether more than the given seconds have passed since start.
func (t *Timeline) TimedOut(start Units, seconds float64) bool {
	return (t.Now - start).Seconds() > seconds
}
