//go:build windows || darwin

package clock

import (
	"math"
	"testing"
	"time"
)

// openNative returns a clock that fails the test if it falls back on Go's timers, which
// would hide a faulty system call.
func openNative(t *testing.T) *System {
	t.Helper()
	c := NewSystem()
	if c.open() == nil {
		t.Skip("needs a system with high-resolution timers")
	}
	t.Cleanup(func() {
		if c.open() == nil {
			t.Error("the native timer failed")
		}
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func TestNativeTimerBlocksRatherThanPolls(t *testing.T) {
	c := openNative(t)
	calls := 0
	for deadline := c.Now() + 50*time.Millisecond; c.Now() < deadline; calls++ {
		if err := c.native.sleep(deadline); err != nil {
			t.Fatal(err)
		}
	}
	if calls > 10 {
		t.Errorf("50 ms took %d sleeps", calls)
	}
}

func TestNativeTimerIsWokenFromAnEndlessSleep(t *testing.T) {
	c := openNative(t)
	for range 20 {
		time.AfterFunc(time.Millisecond, c.Wake)
		if c.Sleep(math.MaxInt64) {
			t.Fatal("an endless sleep ran its course")
		}
		// A wake must not outlive the sleep that it ended.
		if deadline := c.Now() + time.Millisecond; !c.Sleep(deadline) || c.Now() < deadline {
			t.Fatal("the next sleep ended early")
		}
	}
}

func TestNativeTimerDoesNotAllocate(t *testing.T) {
	c := openNative(t)
	allocs := testing.AllocsPerRun(20, func() {
		c.Sleep(c.Now() + time.Millisecond)
		c.Wake()
		c.Sleep(math.MaxInt64)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestNativeClockKeepsPaceWithGos(t *testing.T) {
	const coarseStep = 16 * time.Millisecond
	c := NewSystem()
	outer := time.Now()
	began := c.Now()
	time.Sleep(100 * time.Millisecond)
	if took := c.Now() - began; took < 100*time.Millisecond-coarseStep || took > time.Since(outer)+coarseStep {
		t.Errorf("a 100 ms sleep read as %v", took)
	}
}
