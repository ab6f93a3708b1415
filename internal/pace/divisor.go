package pace

import "time"

// autoDivisor applies VblankConfig.AutoDivisor. A game that misses some refreshes judders, and looks better if every
// frame gets one refresh more. autoDivisor decides that once in each divisorWindow.
type autoDivisor struct {
	extra int // refreshes added to each frame

	length, worst  time.Duration // the window's length so far, and its longest work
	frames, missed int
}

const divisorWindow = 2 * time.Second

func (a *autoDivisor) add(planned *Plan, t *Timing, period time.Duration) {
	work := t.Work
	a.frames++
	a.length += max(planned.Interval, t.End-t.Start)
	a.worst = max(a.worst, work)
	if t.Start+work > max(planned.Stamp, planned.Deadline)+planned.Interval { // a miss that a longer lead would cure does not count
		a.missed++
	}
	if a.length < divisorWindow {
		return
	}
	// A single long hitch can fill the window, and says nothing of the steady load.
	if a.missed > 1 && a.missed*10 > a.frames {
		a.extra = min(a.extra+1, MaxDivisor-1)
	} else if faster := planned.Interval - period; a.extra > 0 && a.worst < faster-faster/10 {
		a.extra--
	}
	*a = autoDivisor{extra: a.extra}
}
