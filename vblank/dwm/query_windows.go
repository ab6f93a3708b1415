package dwm

import (
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/takt/takt/internal/sys/qpc"
)

func newQuery() func() (timing, error) {
	proc := windows.NewLazySystemDLL("dwmapi.dll").NewProc("DwmGetCompositionTimingInfo")
	counter := qpc.System()
	info := new(timingInfo)
	return func() (timing, error) {
		if err := proc.Find(); err != nil {
			return timing{}, err
		}
		info.reset()
		const noWindow = 0 // anything else fails since Windows 8.1
		result, _, _ := syscall.SyscallN(proc.Addr(), noWindow, uintptr(unsafe.Pointer(info)))
		if int32(result) < 0 {
			return timing{}, fmt.Errorf("%s failed with HRESULT %#08x", proc.Name, uint32(result))
		}
		return timing{counter.Duration(info.ticks(vblankOffset)), counter.Duration(info.ticks(refreshPeriodOffset))}, nil
	}
}
