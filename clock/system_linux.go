package clock

import (
	"math"
	"math/bits"
	"runtime"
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

// nativeTimer chooses between two ways to sleep.
//
// Parking in Go's poller is the cheapest. But when every processor is busy, a parked goroutine must wait for
// another's time slice to end, and wakes late. So after several late wakes, nativeTimer blocks its thread on a
// futex, since a blocked thread often keeps its processor. The futex also serves a goroutine that is locked to its
// thread, which is costly to park: see lockedThread.
type nativeTimer struct {
	clock     *System
	poller    *pollTimer
	thread    lockedThread
	futex     futexTimer
	late      uint32 // a bit for each recent sleep, the latest lowest
	blocking  bool
	turnBegan time.Duration // when we last won a processor from another goroutine
}

const (
	// lateWake is longer than the kernel's time slice and shorter than Go's. Blocking helps only with delays that
	// Go's scheduler causes.
	lateWake = 7 * time.Millisecond
	// lateToBlock is how many of the last eight wakes must be late to start blocking.
	// It takes 32 punctual ones in a row to stop.
	lateToBlock   = 3
	preemptPeriod = 10 * time.Millisecond
)

func openNativeTimer(c *System) *nativeTimer {
	poller := openPollTimer(c)
	if poller == nil {
		return nil
	}
	return &nativeTimer{clock: c, poller: poller, thread: newLockedThread()}
}

func (t *nativeTimer) sleep(deadline time.Duration) (err error) {
	slept := false
	if t.blocking {
		t.yieldIfFree(deadline)
		slept = t.futex.sleep(deadline, &t.clock.woken, false)
	} else if t.thread.mayHold(t.clock.Now(), deadline) {
		slept = t.futex.sleep(deadline, &t.clock.woken, true)
	}
	if !slept {
		err = t.poller.sleep(deadline, t.late != 0)
	}
	if now := t.clock.Now(); now >= deadline {
		t.note(now, now-deadline)
	}
	return err
}

// yieldIfFree lets other goroutines run now, if their turn will be over by deadline. Otherwise the runtime might
// preempt this goroutine in the middle of a frame. The runtime looks at each processor every 10 ms, and preempts
// on its second look. So a turn that is given away before the first look ends when our own turn would have ended.
func (t *nativeTimer) yieldIfFree(deadline time.Duration) {
	if t.clock.Now() < t.turnBegan+preemptPeriod && deadline > t.turnBegan+2*preemptPeriod+preemptPeriod/20 {
		runtime.Gosched()
		t.turnBegan = t.clock.Now()
	}
}

func (t *nativeTimer) note(now, late time.Duration) {
	t.late <<= 1
	if late > lateWake {
		t.late |= 1
	}
	if late > time.Millisecond {
		t.turnBegan = now
	}
	t.blocking = t.late != 0 && (t.blocking || bits.OnesCount8(uint8(t.late)) >= lateToBlock)
}

func (t *nativeTimer) interrupt() {
	t.poller.interrupt()
	t.futex.interrupt()
}

func (t *nativeTimer) close() error { return t.poller.file.Close() }
