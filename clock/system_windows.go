package clock

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/takt/takt/internal/sys/qpc"
)

// monotonic reads QueryPerformanceCounter. Go's own clock moves in steps of up to 15.6 ms.
type monotonic struct{ counter qpc.Counter }

func newMonotonic() monotonic { return monotonic{qpc.System()} }

func (m *monotonic) now() time.Duration { return m.counter.Now() }

// nativeTimer waits on a high-resolution waitable timer and a wake event together. Unlike
// timeBeginPeriod, it leaves the system's tick alone.
type nativeTimer struct {
	clock *System
	set   uintptr // SetWaitableTimer

	// x/sys turns this array's address into an integer, then makes calls that can move the
	// stack. So the array must be here, on the heap.
	handles [2]windows.Handle
}

// Indexes of nativeTimer.handles.
const (
	wakeEvent = iota
	waitableTimer
)

// openNativeTimer returns nil before Windows 10 1803, which refuses the high-resolution
// flag. Go's own timers then do better than a plain waitable one: the runtime asks for a 1 ms tick.
func openNativeTimer(c *System) *nativeTimer {
	const highResolution = 0x2 // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION

	kernel32 := windows.NewLazySystemDLL("kernel32.dll")
	create, set := kernel32.NewProc("CreateWaitableTimerExW"), kernel32.NewProc("SetWaitableTimer")
	if create.Find() != nil || set.Find() != nil {
		return nil
	}
	timer, _, _ := create.Call(0, 0, highResolution, windows.SYNCHRONIZE|windows.TIMER_MODIFY_STATE)
	if timer == 0 {
		return nil
	}
	woken, err := windows.CreateEvent(nil, 0, 0, nil) // stays set until one wait takes it
	if err != nil {
		_ = windows.CloseHandle(windows.Handle(timer))
		return nil
	}
	return &nativeTimer{clock: c, set: set.Addr(), handles: [2]windows.Handle{wakeEvent: woken, waitableTimer: windows.Handle(timer)}}
}

func (t *nativeTimer) sleep(deadline time.Duration) error {
	// In units of 100 ns, rounded up; negative means from now.
	due := -int64(max(deadline-t.clock.Now(), 0)/100 + 1)
	// due may be on the stack: SyscallN does not move it, and the conversion is in the call.
	if ok, _, errno := syscall.SyscallN(t.set, uintptr(t.handles[waitableTimer]), uintptr(unsafe.Pointer(&due)), 0, 0, 0, 0); ok == 0 {
		return os.NewSyscallError("SetWaitableTimer", errno)
	}
	_, err := windows.WaitForMultipleObjects(t.handles[:], false, windows.INFINITE)
	return err
}

func (t *nativeTimer) interrupt() { _ = windows.SetEvent(t.handles[wakeEvent]) }

func (t *nativeTimer) close() error {
	return errors.Join(windows.CloseHandle(t.handles[wakeEvent]), windows.CloseHandle(t.handles[waitableTimer]))
}
