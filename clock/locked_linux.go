package clock

import (
	"bytes"
	"runtime"
	"time"

	"github.com/takt/takt/internal/sys/nap"
)

// lockedThread decides when a sleep may keep its processor.
//
// A game with a window is locked to its thread. To park such a goroutine the runtime
// passes its processor to a second thread and back, and the frame's blocking swap then
// wakes the runtime's monitor thread. Together they double the cost of waiting.
type lockedThread struct {
	locked              bool
	checkAt, checkEvery time.Duration
	header              [128]byte
	processors          nap.Processors
}

const (
	// longestHold bounds how long a processor is kept. A longer sleep is rare enough to be cheap.
	longestHold = 50 * time.Millisecond
	// Asking whether the thread is locked takes microseconds, so it is done less and less often.
	firstCheckGap, longestCheckGap = 100 * time.Millisecond, time.Minute
)

func newLockedThread() lockedThread { return lockedThread{checkEvery: firstCheckGap} }

// mayHold reports whether a sleep until deadline may keep its processor. The sleep must be short, the caller must
// be locked to its thread, another processor must be free, and the runtime must be able to interrupt the sleep.
func (l *lockedThread) mayHold(now, deadline time.Duration) bool {
	if deadline-now > longestHold {
		return false
	}
	if now >= l.checkAt {
		// The first line of a stack trace is the only place where the runtime says so.
		header, _, _ := bytes.Cut(l.header[:runtime.Stack(l.header[:], false)], []byte("\n"))
		l.locked = bytes.Contains(header, []byte("locked to thread"))
		l.checkAt, l.checkEvery = now+l.checkEvery, min(2*l.checkEvery, longestCheckGap)
	}
	if !l.locked {
		return false
	}
	free, _ := l.processors.Count()
	return free > 0 && nap.Preemptible()
}
