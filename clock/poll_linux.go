package clock

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/takt/takt/internal/wide"
)

// pollTimer parks the goroutine in Go's poller on a timerfd. Go's own timers wait
// in whole milliseconds, and a blocking system call, even a read of the timerfd,
// would wake the runtime's sysmon thread some fifty times a frame.
type pollTimer struct {
	clock *System
	file  *os.File
	conn  syscall.RawConn
	poll  func(fd uintptr) bool // made once, so that a sleep allocates nothing

	deadline time.Duration
	backstop time.Duration // the file's read deadline
	armed    bool
	errno    syscall.Errno
}

// slackBackstop is how far past a sleep its backstop lies while wakes are punctual.
// A Go timer must be pending, or sysmon sleeps on and preempts nothing. But setting
// one wakes another thread, and its expiry wakes sysmon: on every frame, those two
// would double the cost of the wait.
const slackBackstop = 100 * time.Millisecond

func openPollTimer(c *System) *pollTimer {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	t := &pollTimer{clock: c, file: os.NewFile(uintptr(fd), "timerfd")}
	t.conn, err = t.file.SyscallConn()
	if err != nil {
		_ = t.file.Close()
		return nil
	}
	t.poll = t.ready
	return t
}

// sleep parks until deadline. A busy scheduler seldom polls, but it does run its
// timers, so if busy is set the backstop is at the deadline itself.
func (t *pollTimer) sleep(deadline time.Duration, busy bool) error {
	t.deadline, t.armed = deadline, false
	if busy || t.backstop <= deadline || t.backstop-deadline > slackBackstop {
		t.backstop = deadline
		if !busy {
			t.backstop = wide.Add(deadline, slackBackstop)
		}
		m := &t.clock.monotonic
		if err := t.file.SetReadDeadline(m.epoch.Add(t.backstop - m.base)); err != nil {
			return err
		}
	}
	err := t.conn.Read(t.poll)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		t.backstop = 0 // spent, or overwritten by interrupt
		return nil
	case t.errno != 0:
		return t.errno
	}
	return err
}

// ready arms the timer on its first call. It never reads it: arming clears it.
func (t *pollTimer) ready(fd uintptr) bool {
	if t.armed || t.clock.woken.Load() {
		return true
	}
	t.armed = true
	setting := unix.ItimerSpec{Value: timespec(t.deadline)}
	_, _, t.errno = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, fd, unix.TFD_TIMER_ABSTIME, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
	return t.errno != 0
}

func (t *pollTimer) interrupt() { _ = t.file.SetReadDeadline(time.Unix(0, 1)) }

// timespec stops at 68 years, the most that fits on a 32-bit system.
func timespec(d time.Duration) unix.Timespec {
	return unix.NsecToTimespec(int64(min(d, (1<<31-1)*time.Second)))
}
