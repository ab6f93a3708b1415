package pace

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Fit works out how many ticks fit in a frame at Config.MinFrameRate. It goes by the
// lesser of the last two costs, so that one slow tick or draw drops nothing.
type Fit struct {
	// Longest is the interval of the least frame rate, or zero if there is none.
	Longest time.Duration

	tick, rest [2]time.Duration
}

// Learn takes in the costs of a frame that has ended.
func (t *Fit) Learn(ticks int, update, draw time.Duration) {
	t.rest = [2]time.Duration{draw, t.rest[0]}
	if ticks > 0 {
		t.tick = [2]time.Duration{update / time.Duration(ticks), t.tick[0]}
	}
}

// MostTicks returns the limit for a frame, or 0 for any number. The loop aimed for interval and
// chose to wait for waited. A tick falls due every so often, or never if that is zero.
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
		// The game can keep up, so it runs all the ticks of that time, and one that noise has moved.
		most = wide.Ceil(int64(wait), 1, int64(every)) + 1
	}
	return most
}
