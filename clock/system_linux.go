package clock

import (
	"math"
	"math/bits"
	"time"

	"golang.org/x/sys/unix"
)

// monotonic reads CLOCK_MONOTONIC through Go's fast path, which hides the origin.
type monotonic struct {
	epoch time.Time
	base  time.Duration // CLOCK_MONOTONIC at epoch
}

func newMonotonic() monotonic {
	var best monotonic
	// The tightest of a few tries, in case one is interrupted.
	for tries, tightest := 0, time.Duration(math.MaxInt64); tries < 4; tries++ {
		var ts unix.Timespec
		before := time.Now()
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts) // cannot fail for this clock
		if gap := time.Since(before); gap < tightest {
			tightest, best = gap, monotonic{before, time.Duration(ts.Nano()) - gap/2}
		}
	}
	return best
}

func (m *monotonic) now() time.Duration { return m.base + time.Since(m.epoch) }

// nativeTimer sleeps in Go's poller, which is cheapest, until its wakes run late.
// That means that every processor is busy, so a parked goroutine waits out
// another's time slice. A thread blocked in the kernel often keeps its processor.
type nativeTimer struct {
	clock    *System
	poller   *pollTimer
	futex    futexTimer
	late     uint32 // a bit for each recent sleep, the latest lowest
	blocking bool
}

const (
	lateWake = 2 * time.Millisecond
	// lateToBlock is how many of the last eight wakes must be late to start blocking.
	// It takes 32 punctual ones in a row to stop.
	lateToBlock = 3
)

func openNativeTimer(c *System) *nativeTimer {
	poller := openPollTimer(c)
	if poller == nil {
		return nil
	}
	return &nativeTimer{clock: c, poller: poller}
}

func (t *nativeTimer) sleep(deadline time.Duration) (err error) {
	if !t.blocking || !t.futex.sleep(deadline, &t.clock.woken) {
		err = t.poller.sleep(deadline, t.late != 0)
	}
	if late := t.clock.Now() - deadline; late >= 0 {
		t.note(late)
	}
	return err
}

func (t *nativeTimer) note(late time.Duration) {
	if t.late <<= 1; late > lateWake {
		t.late |= 1
	}
	t.blocking = t.late != 0 && (t.blocking || bits.OnesCount8(uint8(t.late)) >= lateToBlock)
}

func (t *nativeTimer) interrupt() {
	t.poller.interrupt()
	t.futex.interrupt()
}

func (t *nativeTimer) close() error { return t.poller.file.Close() }
