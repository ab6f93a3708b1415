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

// slackBackstop is how far beyond a sleep's deadline the backstop is set while wakes are punctual. The backstop is
// a Go timer: the read deadline of the timerfd's file.
//
// Some Go timer must be pending, or the runtime's sysmon thread sleeps on and preempts nothing. But setting a
// timer wakes another thread, and its expiry wakes sysmon. Doing both in every frame would double the cost of the
// wait, so one distant backstop serves several frames.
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

// sleep parks the goroutine until deadline. A busy scheduler seldom checks the poller, but it does run Go's
// timers. So if busy is set, the backstop is put at the deadline itself.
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

// ready is the callback of RawConn.Read. Its first call arms the timerfd, and its second says that the sleep is
// over. The timerfd is never read, since arming it again clears it.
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
