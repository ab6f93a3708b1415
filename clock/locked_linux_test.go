package clock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// everHolds asks many times, since the runtime's own goroutines are sometimes running.
func everHolds(wait time.Duration) bool {
	thread := newLockedThread()
	for range 200 {
		if thread.mayHold(time.Second, time.Second+wait) {
			return true
		}
		time.Sleep(100 * time.Microsecond)
		for began := time.Now(); time.Since(began) < 200*time.Microsecond; { // lets other threads go idle
			continue
		}
	}
	return false
}

func TestAProcessorIsHeldOnlyByALockedThreadWithOneToSpare(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	expect := func(what string, wait time.Duration, want bool) {
		t.Helper()
		if got := everHolds(wait); got != want {
			t.Errorf("%s: held is %v; want %v", what, got, want)
		}
	}
	expect("not locked", time.Millisecond, false)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	expect("locked", time.Millisecond, true)
	expect("a long sleep", time.Second, false)

	var stop atomic.Bool
	var busy sync.WaitGroup
	busy.Go(func() {
		for !stop.Load() {
			continue
		}
	})
	expect("beside a busy goroutine", time.Millisecond, false)
	stop.Store(true)
	busy.Wait()

	runtime.GOMAXPROCS(1)
	expect("with one processor", time.Millisecond, false)
}

// A failure is a hang.
func TestAHeldSleepLetsTheCollectorRunAndCanBeWoken(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var futex futexTimer
	var woken atomic.Bool
	var sleeper sync.WaitGroup
	deadline := NewSystem().Now() + time.Hour
	sleeper.Go(func() {
		runtime.LockOSThread()
		for !woken.Load() {
			if !futex.sleep(deadline, &woken, true) {
				t.Error("the futex could not sleep")
				return
			}
		}
	})
	for futex.word.Load() == 0 {
		runtime.Gosched()
	}
	runtime.GC()
	woken.Store(true)
	futex.interrupt()
	sleeper.Wait()
}
