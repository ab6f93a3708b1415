package clock

import (
	"errors"
	"math"
	"os"
	"syscall"
	"time"
	"unsafe"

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

// nativeTimer parks the goroutine in Go's poller on a timerfd. Go's own timers
// wait in whole milliseconds, and a blocking system call would wake the runtime's
// sysmon thread some fifty times a frame.
type nativeTimer struct {
	clock    *System
	file     *os.File
	conn     syscall.RawConn
	poll     func(fd uintptr) bool // made once, so that a sleep allocates nothing
	deadline time.Duration
	armed    bool
	errno    syscall.Errno
}

func openNativeTimer(c *System) *nativeTimer {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	t := &nativeTimer{clock: c, file: os.NewFile(uintptr(fd), "timerfd")}
	if t.conn, err = t.file.SyscallConn(); err != nil {
		_ = t.file.Close()
		return nil
	}
	t.poll = t.ready
	return t
}

func (t *nativeTimer) sleep(deadline time.Duration) error {
	t.deadline, t.armed = deadline, false
	// A busy scheduler seldom polls, but it does run timers: this is the backstop.
	m := &t.clock.monotonic
	if err := t.file.SetReadDeadline(m.epoch.Add(deadline - m.base)); err != nil {
		return err
	}
	if err := t.conn.Read(t.poll); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	if t.errno != 0 {
		return t.errno
	}
	return nil
}

// ready arms the timer on its first call. It never reads it: arming clears it.
func (t *nativeTimer) ready(fd uintptr) bool {
	if t.armed || t.clock.woken.Load() {
		return true
	}
	t.armed = true
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(t.deadline))}
	_, _, t.errno = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, unix.TFD_TIMER_ABSTIME, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
	return t.errno != 0
}

func (t *nativeTimer) interrupt() { _ = t.file.SetReadDeadline(time.Unix(0, 1)) }

func (t *nativeTimer) close() error { return t.file.Close() }
