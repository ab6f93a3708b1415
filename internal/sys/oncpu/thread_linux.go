package oncpu

import (
	"bytes"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Available reports whether this system gives each thread's CPU time, finely enough.
func Available() bool {
	return isFine(func() (time.Duration, bool) { return threadTime(threadID()) })
}

// isFine reports whether a clock shows the time that it takes to read it. gVisor's moves in
// steps of 10 ms, by which a short tick's work would look like a wait.
func isFine(read func() (time.Duration, bool)) bool {
	for range 8 {
		before, _ := read()
		after, ok := read()
		if ok && after > before && after-before < time.Millisecond {
			return true
		}
	}
	return false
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

// threadSwitches returns how often the calling thread has given up the CPU, and how often it has been put off it.
// The call is raw, as in threadTime.
func threadSwitches() (sleeps, preemptions int64) {
	var usage unix.Rusage
	if _, _, errno := unix.RawSyscall(unix.SYS_GETRUSAGE, unix.RUSAGE_THREAD, uintptr(unsafe.Pointer(&usage)), 0); errno != 0 {
		return 0, 0
	}
	return int64(usage.Nvcsw), int64(usage.Nivcsw) //nolint:unconvert // they have 32 bits on some systems
}

// threadRunnable reports whether a thread is on a CPU or waiting only for one.
func threadRunnable(id int) bool {
	stat, err := os.ReadFile("/proc/self/task/" + strconv.Itoa(id) + "/stat")
	// The state follows the thread's name, which is in brackets and may have some of its own.
	return err == nil && bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R"))
}
