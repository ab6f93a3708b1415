package compare

import (
	"time"

	"github.com/takt/takt"
)

// accumulator is the usual fixed step: add the raw frame time, and take out whole ticks.
// It obeys the loop's controls and has the same backlog limit, so only the filter differs.
type accumulator struct{ owed time.Duration }

const backlogLimit = 250 * time.Millisecond

func (a *accumulator) advance(frame takt.Frame) (ticks int, alpha float64) {
	tick := frame.TickRate.Interval()
	switch {
	case frame.Forced:
		a.owed += time.Duration(frame.TickCount) * tick
	case frame.Reset: // Delta holds the time that was forgiven
	case !frame.Paused:
		a.owed += time.Duration(float64(min(frame.Delta, backlogLimit)) * frame.Scale)
	}
	ticks, a.owed = int(a.owed/tick), a.owed%tick
	return ticks, float64(a.owed) / float64(tick)
}
