package pace

import "time"

// workProbe finds a wait for the screen that is hidden in a frame's work, as when the game swaps before EndWork or
// never calls it.
//
// No swap then seems to block. If the display is faster than the frame rate, a search would conclude that vsync is off,
// and hold the game to a timer. So when frames come evenly and no swap blocks, the search starts one frame a little
// late. That is a probe. Real work ends later by the delay, and a hidden wait absorbs the delay. Each probe costs a
// slow game some time, so a search tries only a few.
type workProbe struct {
	score  int           // probes absorbed in this search, minus probes not absorbed
	period time.Duration // the frames' period once a hidden wait is proved, or zero; kept between searches
}

// A search stops probing at either of these scores. One probe is not enough, since uneven work can absorb a delay by
// chance.
const hiddenWaitScore, realWorkScore = 4, -2

// delay returns how long to delay the next frame, or zero for no probe. Wait is how long the last swap took, and spans
// are the last two times between swaps.
func (p *workProbe) delay(wait time.Duration, spans [2]time.Duration) time.Duration {
	delay := min(spans[0]/3, longestDelay)
	tolerance := delay / 3
	settled := p.score == hiddenWaitScore || p.score == realWorkScore
	if settled || wait >= tolerance || (spans[0]-spans[1]).Abs() >= tolerance {
		return 0
	}
	return delay
}

// judge scores a probe. The delay was absorbed if the delayed frame's span equals that of the frame before.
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

// suggestsWait reports whether the probes so far point to a hidden wait.
func (p *workProbe) suggestsWait() bool { return p.score > 0 }
