package oncpu

import (
	"runtime"
	"testing"
	"time"
)

// work uses so much of the thread's CPU time, however busy the machine is.
func work(d time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began, _ := threadTime(threadID())
	for now := began; now-began < d; {
		now, _ = threadTime(threadID())
	}
}

func TestASpanIsChargedItsWorkAndNotItsSleep(t *testing.T) {
	const ms = time.Millisecond
	runtime.LockOSThread() // on a thread that others share, only the lower bound holds
	defer runtime.UnlockOSThread()
	var threads Threads
	var span Span
	began := time.Now()
	threads.Begin(&span)
	work(5 * ms)
	time.Sleep(30 * ms)
	work(5 * ms)
	lasted := time.Since(began)
	if wait := threads.Waited(&span, lasted); lasted-wait.Length < 10*ms || lasted-wait.Length > 25*ms || !wait.Slept {
		t.Errorf("got %+v of %v; want all but 10ms", wait, lasted)
	}
}

func TestAnotherGoroutineSeesThatASpanIsBlocked(t *testing.T) {
	var threads Threads
	var span Span
	if span.Blocked() {
		t.Error("a span that has not begun is blocked")
	}
	begun, seen := make(chan struct{}), make(chan struct{})
	defer close(seen)
	go func() {
		runtime.LockOSThread()
		threads.Begin(&span)
		close(begun)
		<-seen
	}()
	<-begun
	for deadline := time.Now().Add(time.Minute); !span.Blocked(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never seemed blocked")
		}
	}
}

func TestARunningThreadIsRunnable(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if !Available() || !threadRunnable(threadID()) {
		t.Errorf("available: %t; runnable: %t", Available(), threadRunnable(threadID()))
	}
}
