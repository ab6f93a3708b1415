package destiny

import (
	"math"

	"github.com/takt/takt"
)

// nominalRate converts seconds to ticks, whatever rate the ticks really come at.
const nominalRate = 30

// Globals is Destiny's gameplay time, which is counted in ticks. Its rate does not
// follow the frame rate, so at 60 frames a second every timer runs twice as fast.
type Globals struct {
	// Tick is the tick counter.
	Tick int64
	// Rate is 30 times the time scale, and TickLength is its reciprocal in seconds.
	// A ramp (takt.Loop.RampScale) rewrites both while it runs.
	Rate, TickLength float64
}

// GlobalsAt returns the globals during one of a frame's ticks.
func GlobalsAt(frame takt.Frame, tick takt.Tick) Globals {
	rate := nominalRate * frame.Scale
	return Globals{Tick: tick.Index, Rate: rate, TickLength: 1 / rate}
}

// Ticks converts seconds to the nearest number of ticks at the current rate.
func (g Globals) Ticks(seconds float64) int64 { return int64(math.Round(seconds * g.Rate)) }

// Seconds converts ticks to seconds at the current rate. At a scale of zero, any
// tick takes for ever.
func (g Globals) Seconds(ticks int64) float64 {
	if ticks == 0 {
		return 0
	}
	return float64(ticks) / g.Rate
}

// TimedOut reports whether more than limit ticks have passed since tick start.
func (g Globals) TimedOut(start, limit int64) bool { return g.Tick-start > limit }
