package nap

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Available reports whether this platform can nap.
const Available = true

// For naps. It reports false, at once, if the caller is not [Preemptible] or the system
// refused. A signal ends a nap early, which is also how the garbage collector interrupts it.
func For(length time.Duration) bool { return Preemptible() && rawSleep(length) }

func rawSleep(length time.Duration) bool {
	spec := unix.NsecToTimespec(int64(length))
	_, _, errno := unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&spec)), 0, 0)
	return errno == 0 || errno == unix.EINTR
}

// InSystemCall sleeps in a call that the runtime does know of.
func InSystemCall(length time.Duration) {
	for left := unix.NsecToTimespec(int64(length)); unix.Nanosleep(&left, &left) == unix.EINTR; { //nolint:revive // left has the rest
	}
}

// Slack returns how late the calling thread's sleeps may end: 50 µs by default.
func Slack() (slack time.Duration, ok bool) {
	nanos, _, errno := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_GET_TIMERSLACK, 0, 0)
	return time.Duration(nanos), errno == 0
}

// SetSlack changes that. The caller must be locked to its thread.
func SetSlack(slack time.Duration) {
	unix.RawSyscallNoError(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(slack), 0)
}
