package pace

import "time"

// autoDivisor applies VblankConfig.AutoDivisor. It judges one window of frames at a time.
type autoDivisor struct {
	extra int // refreshes added to each frame

	length, worst  time.Duration
	frames, missed int
}

const divisorWindow = 2 * time.Second

func (a *autoDivisor) add(planned *Plan, t *Timing, period time.Duration) {
	work := t.Work
	a.frames++
	a.length += max(planned.Interval, t.End-t.Start)
	a.worst = max(a.worst, work)
	if t.Start+work > max(planned.Stamp, planned.Deadline)+planned.Interval { // a late start has its own cure for a miss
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
