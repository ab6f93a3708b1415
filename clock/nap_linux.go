package clock

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// nap sleeps in a raw system call. The goroutine keeps its processor, so it wakes
// none of the runtime's threads and does not queue to run again. A signal ends it
// early, which is also how the garbage collector interrupts it.
func nap(length time.Duration) bool {
	if length <= 0 {
		return true
	}
	// A thread's sleeps may end up to its timer slack late: 50 µs by default.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slack, _, errno := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_GET_TIMERSLACK, 0, 0)
	if errno == 0 {
		unix.RawSyscallNoError(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, 1, 0)
		defer unix.RawSyscallNoError(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, slack, 0)
	}
	spec := unix.NsecToTimespec(int64(length))
	_, _, errno = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&spec)), 0, 0)
	return errno == 0 || errno == unix.EINTR
}
