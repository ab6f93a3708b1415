package nap

import (
	"runtime"
	"testing"
)

// The clock's tests cover each way to switch preemption off.
func TestATrialSeesTheSignalAndUnblocksIt(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if !Preemptible() {
		t.Error("the goroutine is not preemptible")
	}
	if blocked() {
		t.Error("the signal is still blocked")
	}
}
