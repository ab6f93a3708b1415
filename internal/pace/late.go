package pace

import (
	"slices"
	"time"
)

// lateStart works out how long after a refresh a frame can start and still finish in time.
type lateStart struct {
	work [32]time.Duration // of recent frames
	next int
}

// lateStartSlack covers the wake, the present and a small rise in the work.
const lateStartSlack = 1500 * time.Microsecond

func (l *lateStart) add(work time.Duration) {
	l.work[l.next] = max(work, 1)
	l.next = (l.next + 1) % len(l.work)
}

func (l *lateStart) measured() bool { return l.work[0] > 0 }

func (l *lateStart) delay(interval time.Duration) time.Duration {
	worst := slices.Max(l.work[:])
	return max(interval-worst-worst/10-lateStartSlack, 0)
}
