package taktprom

import (
	"sync"
	"time"

	"github.com/takt/takt"
)

// tickCounter counts the ticks that a loop has run. A tick's index is not that
// count, since it goes on from [takt.Config.SavedTick], which a Loop does not reveal.
type tickCounter struct {
	mu    sync.Mutex
	known bool
	saved int64 // the index before the first tick run
}

// count returns the ticks run up to frame. It settles the saved index once, so
// that the count never goes back.
func (c *tickCounter) count(frame *takt.Frame, ledger *takt.Ledger) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known && frame.LastTick > 0 {
		c.saved, c.known = frame.LastTick-ticksRun(frame, ledger), true
	}
	return max(frame.LastTick-c.saved, 0)
}

// ticksRun works out the count from game time. If the length of a tick has changed,
// a saved game's earlier ticks cannot be counted, and the count starts with frame.
func ticksRun(frame *takt.Frame, ledger *takt.Ledger) int64 {
	if frame.GameTime <= ledger.Simulated { // The game clock began at zero, so the index did too.
		return frame.LastTick
	}
	const rounding = time.Nanosecond
	ticks := frame.TickRate.Ticks(ledger.Simulated + rounding)
	if frame.Index > 1 && (frame.TickRate.Duration(ticks)-ledger.Simulated).Abs() <= rounding {
		return min(ticks, frame.LastTick)
	}
	return int64(frame.TickCount)
}

// snapshot returns a frame and the ledger up to it. They come from two calls, so it
// tries again if the loop made a frame in between.
func snapshot(loop *takt.Loop) (frame takt.Frame, ledger takt.Ledger) {
	const tries = 100
	for range tries {
		frame, ledger = loop.Latest(), loop.Ledger()
		if frame.UITime == ledger.Elapsed {
			break
		}
	}
	return frame, ledger
}
