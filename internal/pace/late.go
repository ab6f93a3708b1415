package pace

import (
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

// workHistory remembers the longest work of about the last 4,000 frames.
type workHistory struct {
	frames int
	recent [16]time.Duration
	spans  [16]time.Duration // the longest in each span of frames, so that one stall counts once
	rare   time.Duration     // what the spans call for
}

const (
	framesInSpan = 256
	// startUp is the frames that are not remembered for long, since a game's first are often slow.
	startUp = 60
	// aloneBy is the most that a frame counts for beyond the next longest. One hitch is no pattern.
	aloneBy = 500 * time.Microsecond
)

// add takes the most work that any lead could cover. A longer frame would miss anyway, so it is soon forgotten.
func (h *workHistory) add(work, coverable time.Duration) {
	h.recent[h.frames%len(h.recent)] = work
	span, changed := &h.spans[h.frames/framesInSpan%len(h.spans)], h.frames%framesInSpan == 0
	if changed {
		*span = 0
	}
	h.frames++
	if work > *span && work <= coverable && h.frames > startUp {
		*span, changed = work, true
	}
	if changed {
		h.rank()
	}
}

// rank leaves out the longest frame, and with a full history the next too. So under one in a thousand is longer.
func (h *workHistory) rank() {
	all := h.spans
	slices.Sort(all[:])
	last := len(all) - 1
	if h.frames > framesInSpan*len(h.spans)*3/4 {
		last--
	}
	h.rare = min(all[last], all[last-1]+aloneBy)
}

// expected covers a rise in the load from its first frame.
func (h *workHistory) expected() time.Duration { return max(h.rare, slices.Max(h.recent[:])) }

// overloaded reports whether most recent frames took longer than interval.
func (h *workHistory) overloaded(interval time.Duration) bool {
	long := 0
	for _, work := range h.recent {
		if work > interval {
			long++
		}
	}
	return 2*long >= min(h.frames, len(h.recent))
}
