package oncpu

import (
	"bytes"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Available reports whether this system gives each thread's CPU time.
func Available() bool {
	_, ok := threadTime(threadID())
	return ok
}

func threadID() int { return unix.Gettid() }

// threadTime reads the clock that pthread_getcpuclockid would name. The call is raw,
// since an ordinary one wakes the runtime's monitor thread.
func threadTime(id int) (time.Duration, bool) {
	const perThread, scheduled = 4, 2
	var spec unix.Timespec
	_, _, errno := unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(^id<<3|perThread|scheduled), uintptr(unsafe.Pointer(&spec)), 0)
	return time.Duration(spec.Nano()), errno == 0
}

// threadSleeps returns how often the calling thread has given up the CPU of its own accord.
func threadSleeps() int64 {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_THREAD, &usage) != nil {
		return unknown
	}
	return int64(usage.Nvcsw) //nolint:unconvert // it has 32 bits on some systems
}

// threadRunnable reports whether a thread is on a CPU or waiting only for one.
func threadRunnable(id int) bool {
	stat, err := os.ReadFile("/proc/self/task/" + strconv.Itoa(id) + "/stat")
	// The state follows the thread's name, which is in brackets and may have some of its own.
	return err == nil && bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R"))
}
