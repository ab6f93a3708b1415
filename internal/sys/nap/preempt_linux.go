package nap

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Preemptible reports whether the runtime could interrupt a sleep on the calling thread to
// get its processor back. If not, a sleep that keeps one holds up every stop of the world.
//
// The first call stops the world. Later ones make two quick system calls, since a
// program can ignore or block the runtime's signal at any time.
func Preemptible() bool {
	checkHandler()
	if handlerLost.Load() || blocked() {
		return false
	}
	// With one processor nothing else runs that could stop the world, and a trial would take a whole time slice.
	if !tried.Load() && runtime.GOMAXPROCS(0) == 1 {
		return true
	}
	return runtimeSignals()
}

// The runtime preempts with SIGURG.
const preemptBit = 1 << (unix.SIGURG - 1)

// kernelSetSize is the size of the kernel's set of signals. On MIPS it is not, so there
// the calls fail and nothing naps.
const kernelSetSize = 8

var (
	firstHandler = handler()
	handlerLost  atomic.Bool
	tried        atomic.Bool
)

// checkHandler sets handlerLost if the runtime's handler is not in place. Nothing clears it: the
// runtime sends a thread no signal until the last was handled, so after a lost one it sends no more.
func checkHandler() {
	const ignore = 1 // SIG_IGN; SIG_DFL is 0, and also ignores this signal
	if now := handler(); now <= ignore || now != firstHandler {
		handlerLost.Store(true)
	}
}

// handler returns 0 if the kernel will not say.
func handler() uintptr {
	var action struct {
		handler uintptr
		_       [3]uint64
	}
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGURG), 0, uintptr(unsafe.Pointer(&action)), kernelSetSize, 0, 0)
	return action.handler
}

func blocked() bool {
	var mask unix.Sigset_t
	err := unix.PthreadSigmask(unix.SIG_BLOCK, nil, &mask)
	return err != nil || mask.Val[0]&preemptBit != 0
}

// runtimeSignals reports whether the runtime sends its signal at all, which is fixed at
// the start. The settings cannot be read instead: -trimpath hides those given to the linker.
var runtimeSignals = sync.OnceValue(func() bool {
	defer tried.Store(true)
	for range 3 { // a trial misses the signal if its goroutine was being preempted already
		signalled := trial()
		if signalled {
			return true
		}
	}
	return false
})

// trial keeps a processor while another goroutine stops the world. The signal is
// blocked meanwhile, so if the runtime sends one, the kernel has it pending.
func trial() bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var preempt, before, pending unix.Sigset_t
	preempt.Val[0] = preemptBit
	err := unix.PthreadSigmask(unix.SIG_BLOCK, &preempt, &before)
	if err != nil {
		return false
	}
	var done atomic.Bool
	go func() {
		runtime.ReadMemStats(new(runtime.MemStats))
		done.Store(true)
	}()
	for !done.Load() {
		pause()
	}
	_, _, _ = unix.RawSyscall(unix.SYS_RT_SIGPENDING, uintptr(unsafe.Pointer(&pending)), kernelSetSize, 0)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) // as it worked above
	return pending.Val[0]&preemptBit != 0
}

// pause must be a real call: that is where the runtime can stop a goroutine with no signal.
//
//go:noinline
func pause() { rawSleep(time.Microsecond) }
