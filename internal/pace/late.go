package pace

import (
	"math/bits"
	"slices"
	"time"
)

// lateStart works out a frame's lead: how long before its refresh it must start. That is
// the work that it can see, plus a reserve for the GPU and the compositor, which it cannot.
type lateStart struct {
	work    workHistory
	reserve reserve
}

func (l *lateStart) measured() bool { return l.work.frames > 0 }

func (l *lateStart) lead() time.Duration { return l.work.expected() + l.reserve.length() }

// workHistory predicts how long a frame's work may take.
//
// A lead that covers the longest frame ever seen adds lag for good, and one that covers only the usual frame
// misses a refresh at each spike. So a length is covered while it keeps coming back, about once in ten seconds.
// If spikes are long and frequent, the lead grows beyond a refresh, and frames wait in the queue as a cushion.
type workHistory struct {
	frames  int
	recent  [16]time.Duration
	overrun time.Duration // by how much the last frame held up the next
	tooBig  uint16        // a bit for each recent frame whose work did not fit in its interval

	spans     [16]time.Duration // the longest work in each span, newest first, so that one bad spell counts once
	inSpan    time.Duration     // how much of the newest span has passed
	recurring time.Duration     // what the spans call for
}

const (
	spanLength = 3 * time.Second
	// startUp is the frames that are not remembered for long, since a game's first are often slow.
	startUp = 60
	// aloneBy is the most that a frame counts for beyond the length that has recurred.
	aloneBy = 500 * time.Microsecond
)

// recurrences say how often a length must have come, in how many of the newest spans, to be covered.
var recurrences = [...]struct{ times, spans int }{{2, 3}, {3, 16}}

// add takes the time that a frame needed, of which work was its own doing, and the longest lead that there can be.
func (h *workHistory) add(need, work, interval, longest time.Duration) {
	need = min(need+h.overrun, longest)
	h.overrun = max(need-interval, 0)
	h.recent[h.frames%len(h.recent)] = min(need, interval) // one long frame is no reason to build a cushion
	h.frames++
	h.tooBig <<= 1
	if work > interval {
		h.tooBig |= 1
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

func (h *workHistory) rank() {
	h.recurring = 0
	for _, r := range recurrences {
		sorted := h.spans
		slices.Sort(sorted[:r.spans])
		h.recurring = max(h.recurring, min(sorted[r.spans-1], sorted[r.spans-r.times]+aloneBy))
	}
}

// expected covers a rise in the load from its first frame.
func (h *workHistory) expected() time.Duration { return max(h.recurring, slices.Max(h.recent[:])) }

// overloaded reports whether most recent frames did not fit in their interval.
func (h *workHistory) overloaded() bool {
	return h.frames > 0 && 2*bits.OnesCount16(h.tooBig) >= min(h.frames, len(h.recent))
}
