package clock

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// futexTimer blocks its thread in the kernel until an absolute deadline.
type futexTimer struct {
	word atomic.Uint32 // 1 while a sleep is wanted
}

const (
	futexWake       = 1
	futexWaitBitset = 9 // unlike a plain wait, it takes an instant on CLOCK_MONOTONIC
	futexPrivate    = 128
	futexMatchAny   = 0xffffffff

	maxBlockedThreads = 2
)

// blockedThreads is shared by all clocks, because threads are the process's: ten
// thousand overloaded loops must not each take one.
var blockedThreads atomic.Int32

// sleep blocks until deadline, and reports false if it could not sleep this way. With hold set, it makes a raw
// system call, so the goroutine keeps its processor. The garbage collector and the scheduler get the processor
// back by sending a signal, which ends the sleep.
func (t *futexTimer) sleep(deadline time.Duration, woken *atomic.Bool, hold bool) bool {
	defer blockedThreads.Add(-1)
	if blockedThreads.Add(1) > maxBlockedThreads {
		return false
	}
	defer t.word.Store(0)
	t.word.Store(1)
	if woken.Load() {
		return true
	}
	spec := timespec(deadline)
	const wait = futexWaitBitset | futexPrivate
	var errno unix.Errno
	if hold {
		_, _, errno = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&t.word)), wait, 1, uintptr(unsafe.Pointer(&spec)), 0, futexMatchAny)
	} else {
		_, _, errno = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&t.word)), wait, 1, uintptr(unsafe.Pointer(&spec)), 0, futexMatchAny)
	}
	return errno == 0 || errno == unix.ETIMEDOUT || errno == unix.EAGAIN || errno == unix.EINTR
}

func (t *futexTimer) interrupt() {
	if t.word.Swap(0) == 1 {
		_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&t.word)), futexWake|futexPrivate, 1)
	}
}
