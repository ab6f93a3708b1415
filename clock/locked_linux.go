package clock

import (
	"bytes"
	"os"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"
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
	load                [3]metrics.Sample
}

const (
	// longestHold bounds how long a processor is kept. A longer sleep is rare enough to be cheap.
	longestHold = 50 * time.Millisecond
	// Asking whether the thread is locked takes microseconds, so it is done less and less often.
	firstCheckGap, longestCheckGap = 100 * time.Millisecond, time.Minute
)

// preemptible is false if the runtime may not use a signal to get a processor back.
var preemptible = !strings.Contains(os.Getenv("GODEBUG"), "asyncpreemptoff=1")

func newLockedThread() lockedThread {
	return lockedThread{checkEvery: firstCheckGap, load: [...]metrics.Sample{
		{Name: "/sched/goroutines/running:goroutines"},
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/gomaxprocs:threads"},
	}}
}

// mayHold reports whether the caller is locked to its thread, and no other goroutine
// needs its processor until deadline, as far as can be told now.
func (l *lockedThread) mayHold(now, deadline time.Duration) bool {
	if deadline-now > longestHold || !preemptible {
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
	metrics.Read(l.load[:])
	running, runnable, processors := l.load[0].Value, l.load[1].Value, l.load[2].Value
	return running.Uint64()+runnable.Uint64() < processors.Uint64()
}
