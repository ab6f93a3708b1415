package stacks

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fdAlarm is a thread that blocks on a timerfd. Putting off one of Go's timers on every frame
// wakes the runtime's threads, which costs as much as the loop's own waiting. And Go's
// poller will not do: while the loop is busy, nothing may be polling.
type fdAlarm struct {
	fd       int
	stopping atomic.Bool
	ended    chan struct{}
}

func systemAlarm(ring func()) alarm {
	if runtime.GOMAXPROCS(0) == 1 { // the thread would have to wait for the loop's processor
		return nil
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	a := &fdAlarm{fd: fd, ended: make(chan struct{})}
	go func() {
		defer close(a.ended)
		for count := make([]byte, 8); !a.stopping.Load(); {
			if _, err := unix.Read(fd, count); err == nil {
				ring()
			} else if !errors.Is(err, unix.EINTR) {
				return
			}
		}
	}()
	return a
}

// set makes a raw call, since an ordinary one wakes the runtime's monitor thread.
func (a *fdAlarm) set(after time.Duration) {
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(after, 1)))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(a.fd), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0) // it fails only for a bad argument
}

func (*fdAlarm) step() time.Duration { return 0 }

func (a *fdAlarm) stop() {
	a.stopping.Store(true)
	a.set(0)
	<-a.ended
	_ = unix.Close(a.fd) // only a timer: nothing can be lost
}
