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
	spans  [16][2]time.Duration // the two longest in each span of frames
	rare   time.Duration        // what the spans call for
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
		*span = [2]time.Duration{}
	}
	h.frames++
	if work > span[1] && work <= coverable && h.frames > startUp {
		*span, changed = [2]time.Duration{max(span[0], work), min(span[0], work)}, true
	}
	if changed {
		h.rank()
	}
}

// rank leaves out the longest frame, and with a full history the next too. So under one in a thousand is longer.
func (h *workHistory) rank() {
	var all [2 * len(h.spans)]time.Duration
	for i, span := range h.spans {
		all[2*i], all[2*i+1] = span[0], span[1]
	}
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

// reserve learns the time between the end of a frame's work and the refresh that it can make.
// It rises at each miss, and falls so slowly that a steady game misses under once in 4,000 frames.
type reserve struct {
	learnt   time.Duration // beyond firstReserve; it may be negative
	step     time.Duration // the last rise
	doubtful time.Duration // how much of the last rise may have been too much
	calm     int           // frames since the last miss
	rises    int           // so far
}

const (
	firstReserve = 1500 * time.Microsecond
	// leastReserve keeps a swap waiting for long enough that it is known to have waited.
	leastReserve = 1200 * time.Microsecond
	leastRise    = 900 * time.Microsecond
	slowFall     = 200 * time.Nanosecond
	quickFall    = 32 * time.Microsecond
	// Misses that are at most inARow frames apart have one cause. Within again frames, they may have.
	inARow, again = 3, 500
)

func (r *reserve) length() time.Duration { return firstReserve + r.learnt }

// made notes a frame that was shown on time.
func (r *reserve) made() {
	r.calm++
	fall := slowFall
	if r.doubtful > 0 && r.calm > 8*inARow {
		fall = min(r.doubtful, quickFall)
		r.doubtful -= fall
	}
	r.learnt = max(r.learnt-fall, leastReserve-firstReserve)
}

// missed notes a frame that was late although it had the whole reserve, which may not rise beyond most.
func (r *reserve) missed(most time.Duration) {
	doubles := r.rises > 0 && r.calm <= inARow
	switch {
	case doubles:
		r.step *= 2
	case r.rises > 0 && r.calm <= again && r.doubtful == 0:
		r.step = leastRise * 5 / 3
	default:
		r.step = leastRise
	}
	r.step = min(r.step, max(most-r.length(), 0))
	r.learnt += r.step
	r.doubtful, r.calm, r.rises = 0, 0, r.rises+1
	if doubles {
		r.doubtful = max(r.step-leastRise, 0)
	}
}
