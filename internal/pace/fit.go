package pace

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Fit applies Config.MinFrameRate: it works out how many ticks fit in a frame at that rate. It goes by the lesser of
// the last two costs, so that one slow tick or draw does not make the loop drop ticks.
type Fit struct {
	// Longest is the interval of the least frame rate, or zero if there is none.
	Longest time.Duration

	tick, rest [2]time.Duration // the last two costs of one tick, and of the rest of a frame
}

// Learn takes in the costs of a frame that has ended.
func (t *Fit) Learn(ticks int, update, draw time.Duration) {
	t.rest = [2]time.Duration{draw, t.rest[0]}
	if ticks > 0 {
		t.tick = [2]time.Duration{update / time.Duration(ticks), t.tick[0]}
	}
}

// MostTicks returns how many ticks a frame may run, or 0 for no limit. Every is the real time between ticks, or zero if
// none fall due. Interval is the frame length that the loop aimed for, and waited is how long it chose to wait.
func (t *Fit) MostTicks(every, interval, waited time.Duration) int64 {
	tick, rest := min(t.tick[0], t.tick[1]), min(t.rest[0], t.rest[1])
	if tick <= 0 {
		return 0
	}
	// Frames that are slower by choice are no reason to drop a tick.
	length := max(t.Longest, interval)
	most := max(int64((length-rest)/tick), 1)
	wait := max(interval, waited)
	if every == 0 || wide.Mul(every, int(min(most-1, math.MaxInt32))) >= wait {
		return most
	}
	if wide.Floor(int64(tick), int64(length), int64(every)) <= int64(length-rest) {
		// The game can keep up, so let it run all the ticks of the wait, and one more that noise may have moved into this
		// frame.
		most = wide.Ceil(int64(wait), 1, int64(every)) + 1
	}
	return most
}
