package clock

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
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

// Turns begin an hour from now or an hour ago, so the machine's speed decides nothing.
func TestABlockingSleepYieldsOnlyWhenThatCannotMakeItLate(t *testing.T) {
	for name, test := range map[string]struct {
		blocking       bool
		turn, deadline time.Duration // from now
		yields         bool
	}{
		"early in a turn, far from the deadline": {true, time.Hour, time.Hour + 3*preemptPeriod, true},
		"near the deadline":                      {true, time.Hour, time.Hour + 2*preemptPeriod, false},
		"late in a turn":                         {true, -time.Hour, time.Hour, false},
		"not blocking":                           {false, time.Hour, 2 * time.Hour, false},
	} {
		timer := wokenTimer(t)
		now := timer.clock.Now()
		timer.blocking, timer.turnBegan = test.blocking, now+test.turn
		if err := timer.sleep(now + test.deadline); err != nil {
			t.Fatal(err)
		}
		if yielded := timer.turnBegan != now+test.turn; yielded != test.yields {
			t.Errorf("%s: yielded = %v, want %v", name, yielded, test.yields)
		}
	}
}

func TestAYieldLetsAnotherGoroutineRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	timer := wokenTimer(t)
	timer.blocking = true
	var ran atomic.Bool
	go ran.Store(true)
	for range 10 { // now and then the scheduler resumes the goroutine that yielded
		timer.turnBegan = timer.clock.Now() + time.Hour
		if err := timer.sleep(timer.turnBegan + time.Hour); err != nil {
			t.Fatal(err)
		}
	}
	if !ran.Load() {
		t.Error("the waiting goroutine did not run")
	}
}

// wokenTimer returns a timer whose sleeps all end at once, without giving up the processor.
func wokenTimer(t *testing.T) *nativeTimer {
	t.Helper()
	c := NewSystem()
	t.Cleanup(func() { _ = c.Close() })
	c.woken.Store(true)
	return c.open()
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
