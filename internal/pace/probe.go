package pace

import "time"

// workProbe finds a wait for the screen that is hidden in a frame's work, as when the game swaps before EndWork or never calls it.
//
// No swap then seems to wait. On a display that is faster than the frame rate, a search would take that for vsync being off,
// and hold the game to a timer. So when frames come evenly with no wait, the search starts one a little late. Real work
// passes the delay on, and a hidden wait absorbs it. A delay costs a slow game time, so each search tries only a few.
type workProbe struct {
	score  int           // the probes that have passed in this search, less those that have failed
	period time.Duration // of the frames that proved a hidden wait, or zero; it lasts from one search to the next
}

// Either of these scores settles the question for a search. Uneven work passes a probe by chance now and then.
const hiddenWaitScore, realWorkScore = 4, -2

// delay takes the last swap's wait, and the last two spans between swaps. It returns zero if there is to be no probe.
func (p *workProbe) delay(wait time.Duration, spans [2]time.Duration) time.Duration {
	delay := min(spans[0]/3, longestDelay)
	tolerance := delay / 3
	settled := p.score == hiddenWaitScore || p.score == realWorkScore
	if settled || wait >= tolerance || (spans[0]-spans[1]).Abs() >= tolerance {
		return 0
	}
	return delay
}

// judge takes the span of a frame that was delayed, and that of the frame before it.
func (p *workProbe) judge(delay, span, before time.Duration) {
	if (span - before).Abs() < delay/3 {
		p.score++
	} else {
		p.score--
	}
	switch p.score {
	case hiddenWaitScore:
		p.period = (span + before) / 2
	case realWorkScore:
		p.period = 0
	}
}

// hopeful reports whether the probes so far suggest that the display is holding the frames back.
func (p *workProbe) hopeful() bool { return p.score > 0 }
