package clock

import (
	"math"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestLateWakesSwitchToBlockingAndBack(t *testing.T) {
	var timer nativeTimer
	for i, late := range []time.Duration{9e6, 0, 9e6, 0, 0, 9e6} {
		if timer.blocking {
			t.Fatalf("blocking after %d wakes", i)
		}
		timer.note(0, late)
	}
	for i := range 32 {
		if !timer.blocking {
			t.Fatalf("not blocking after %d punctual wakes", i)
		}
		timer.note(0, 4*time.Millisecond)
	}
	if timer.blocking {
		t.Error("still blocking")
	}
}

// More clocks block than there are threads for, so this also covers their falling back.
func TestBlockingSleepsKeepTheContract(t *testing.T) {
	var sleepers sync.WaitGroup
	for range 2 * maxBlockedThreads {
		sleepers.Go(func() {
			c := NewSystem()
			for i := range 100 {
				c.open().late, c.open().blocking = math.MaxUint32, true
				time.AfterFunc(time.Duration(i)*time.Microsecond, c.Wake)
				if c.Sleep(math.MaxInt64) {
					t.Error("an endless sleep ran its course")
				}
				if deadline := c.Now() + 100*time.Microsecond; !c.Sleep(deadline) || c.Now() < deadline {
					t.Error("a sleep ended early")
				}
			}
			if c.open() == nil || c.Close() != nil {
				t.Error("the native timer failed")
			}
		})
	}
	sleepers.Wait()
	if left := blockedThreads.Load(); left != 0 {
		t.Errorf("%d threads still counted", left)
	}
}

func TestNowIsTheKernelsMonotonicClock(t *testing.T) {
	c := NewSystem()
	var spec unix.Timespec
	before, err, after := c.Now(), unix.ClockGettime(unix.CLOCK_MONOTONIC, &spec), c.Now()
	if kernel := time.Duration(spec.Nano()); err != nil || kernel < before-time.Millisecond || kernel > after+time.Millisecond {
		t.Errorf("the kernel read %v (%v) between %v and %v", kernel, err, before, after)
	}
}
