package measure

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// hostTarget is what a game may expect of a host, if the user has named no target.
//
// The loop learns the host's rate, and follows it down. Judged against that, a game that falls from
// 60 frames a second to 20 is on time. So the target is the best rate that the host has kept for a second.
// The cost is that a window which moves to a slower display is called late, for a minute.
type hostTarget struct {
	best time.Duration // the interval of that rate; zero in the first second
	away time.Duration // for how long the host has been at a slower display's rate

	// Of the second in progress.
	elapsed, slowest time.Duration
	planned          time.Duration // what its frames would have taken at the learnt rate
	unfocused        bool
}

const (
	// Hardly any display is slower than this, so a slower host is in trouble.
	slowestDisplay = time.Second / 47
	usualDisplay   = (time.Second + 30) / 60
	anotherDisplay = time.Minute
)

// next returns the frame length to hold a frame to.
func (h *hostTarget) next(f *takt.Frame) time.Duration {
	learnt := f.FrameRate.Interval()
	h.elapsed, h.slowest = wide.Add(h.elapsed, f.Delta), max(h.slowest, learnt)
	h.planned, h.unfocused = wide.Add(h.planned, learnt), h.unfocused || f.Unfocused
	if h.elapsed >= time.Second {
		h.endSecond(f.Cap)
	}
	target := h.best
	if target == 0 { // an empty swap queue takes the first frames at once, so the learnt rate may be far too high
		target = max(learnt, usualDisplay)
	}
	if target > slowestDisplay { // the host has never been well, so expect a frame for each tick
		target = min(target, max(f.TickRate.Interval(), usualDisplay))
	}
	return target
}

func (h *hostTarget) endSecond(frameCap time.Duration) {
	h.away = wide.Add(h.away, h.elapsed)
	if h.slowest <= h.best || h.slowest > slowestDisplay || h.slowest <= frameCap {
		h.away = 0
	}
	// The learnt rate lags, so frames must really have come at it. A window without the focus may not wait for its display.
	kept := h.planned >= h.elapsed-h.elapsed/20
	if kept && (h.best == 0 || h.slowest < h.best && !h.unfocused) || h.away >= anotherDisplay {
		h.best = h.slowest
	}
	h.elapsed, h.slowest, h.planned, h.unfocused = 0, 0, 0, false
}
