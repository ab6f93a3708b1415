package qpc

import (
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Counter is the system's performance counter.
type Counter struct {
	Frequency
	query uintptr
}

// System returns the counter. Neither of its calls can fail on Windows XP or later.
var System = sync.OnceValue(func() Counter {
	kernel32 := windows.NewLazySystemDLL("kernel32.dll")
	return Counter{
		Frequency: Frequency(read(kernel32.NewProc("QueryPerformanceFrequency").Addr())),
		query:     kernel32.NewProc("QueryPerformanceCounter").Addr(),
	}
})

// Now returns the counter's reading.
func (c Counter) Now() time.Duration { return c.Duration(read(c.query)) }

// read avoids LazyProc.Call, which would move value to the heap.
func read(proc uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(proc, uintptr(unsafe.Pointer(&value)))
	return value
}
