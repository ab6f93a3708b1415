package pace

import (
	"math/bits"
	"slices"
	"time"
)

// lateStart works out a frame's lead, which is how long before its target the frame must start. The lead is the
// expected work, which the loop can measure, plus a reserve for the GPU and the compositor, which it cannot.
type lateStart struct {
	work    workHistory
	reserve reserve
}

func (l *lateStart) measured() bool { return l.work.frames > 0 }

func (l *lateStart) lead() time.Duration { return l.work.expected() + l.reserve.length() }

// workHistory predicts how long a frame's work may take.
//
// A lead that covers the longest frame ever seen adds lag for good. A lead that covers only the usual frame misses a
// refresh at each spike. So the prediction covers the last 16 frames, and any spike that keeps coming back: twice in 9
// s, or three times in 48 s. If such spikes are long, the lead grows beyond a refresh, and frames wait in the queue as
// a cushion.
type workHistory struct {
	frames    int
	recent    [16]time.Duration
	overrun   time.Duration // how long the last frame delayed the next
	didNotFit uint16        // a bit for each recent frame whose work did not fit in its interval

	spans     [16]time.Duration // the longest frame in each spanLength, newest first, so that a burst counts once
	inSpan    time.Duration     // how much of the newest span has passed
	recurring time.Duration     // the longest spike that keeps coming back
}

const (
	spanLength = 3 * time.Second
	// A game's first frames are often slow, so the first startUp frames are left out of the spans.
	startUp = 60
	// outlierAllowance is how far the longest spike may raise the prediction above the length that has recurred.
	outlierAllowance = 500 * time.Microsecond
)

// A spike is covered if it has come so many times in so many of the newest spans, by either of these rules.
var recurrences = [...]struct{ times, spans int }{{2, 3}, {3, 16}}

// add learns from a frame. Need is the time that the frame needed, including a late wake and the cost of its swap. Work
// is the part spent in the game's code. Longest is the longest lead that would be of use.
func (h *workHistory) add(need, work, interval, longest time.Duration) {
	need = min(need+h.overrun, longest)
	h.overrun = max(need-interval, 0)
	h.recent[h.frames%len(h.recent)] = min(need, interval) // one long frame is no reason to build a cushion
	h.frames++
	h.didNotFit <<= 1
	if work > interval {
		h.didNotFit |= 1
	}
	h.inSpan += interval
	changed := h.inSpan > spanLength
	if changed {
		copy(h.spans[1:], h.spans[:])
		h.spans[0], h.inSpan = 0, 0
	}
	if need > h.spans[0] && h.frames > startUp && !h.overloaded() {
		h.spans[0], changed = need, true
	}
	if changed {
		h.rank()
	}
}

// rank works out h.recurring from the spans.
func (h *workHistory) rank() {
	h.recurring = 0
	for _, r := range recurrences {
		sorted := h.spans
		slices.Sort(sorted[:r.spans])
		h.recurring = max(h.recurring, min(sorted[r.spans-1], sorted[r.spans-r.times]+outlierAllowance))
	}
}

// expected returns the work to allow for. It rises with the first slow frame, and does not wait for a second.
func (h *workHistory) expected() time.Duration { return max(h.recurring, slices.Max(h.recent[:])) }

// overloaded reports whether most recent frames did not fit in their interval.
func (h *workHistory) overloaded() bool {
	return h.frames > 0 && 2*bits.OnesCount16(h.didNotFit) >= min(h.frames, len(h.recent))
}
