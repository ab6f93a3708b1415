package clock

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/timekind"
)

// System is the real clock, with the most precise sleep that the platform offers
// without cgo. It opens a kernel timer at its first Sleep, which Close frees. If
// the kernel refuses one, and inside a testing/synctest bubble, it uses Go's timers.
type System struct {
	monotonic monotonic
	bubble    *Standard // set inside a synctest bubble, where only Go's time moves
	fallback  goTimer
	woken     atomic.Bool

	mu     sync.Mutex // guards what follows
	native *nativeTimer
	tried  bool
}

// Each platform provides, in its own file:
//
//	newMonotonic() monotonic            // with now() time.Duration
//	openNativeTimer(*System) *nativeTimer // nil if there is none
//
// and on nativeTimer: sleep(deadline) error, which returns at the deadline or as
// soon as System.woken is set and interrupt is called; interrupt(); close() error.

// NewSystem returns the real clock.
func NewSystem() *System {
	c := &System{monotonic: newMonotonic(), fallback: newGoTimer()}
	if timekind.InBubble() {
		c.bubble, c.tried = NewStandard(), true
	} else {
		nap.Preemptible() // the first call is slow, and would make a frame late
	}
	return c
}

// Now returns the platform's monotonic time.
func (c *System) Now() time.Duration {
	if c.bubble != nil {
		return c.bubble.Now()
	}
	return c.monotonic.now()
}

// Sleep waits until deadline, or returns false after Wake.
func (c *System) Sleep(deadline time.Duration) bool {
	native := c.open()
	for !c.woken.Swap(false) {
		left := deadline - c.Now()
		if left <= 0 {
			return true
		}
		if native == nil {
			c.fallback.sleep(left)
		} else if native.sleep(deadline) != nil {
			native, _ = nil, c.Close()
		}
	}
	return false
}

// Nap is a sleep of up to a millisecond that ends as punctually as the platform allows. On Linux a nap keeps the
// goroutine's processor, ignores Wake, and ends early on a signal. Nap is a plain Sleep on other systems, for a
// longer time, and where Go's runtime could not interrupt it: under asyncpreemptoff or gccheckmark, or if SIGURG
// is ignored, blocked or handled by C code.
func (c *System) Nap(deadline time.Duration) {
	if left := deadline - c.Now(); left > longestNap || c.bubble != nil || !preciseNap(left) {
		c.Sleep(deadline)
	}
}

const longestNap = time.Millisecond

// preciseNap reports false if there is nothing better than Sleep.
func preciseNap(length time.Duration) bool {
	if !nap.Available || length <= 0 {
		return nap.Available
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if slack, ok := nap.Slack(); ok {
		nap.SetSlack(1)
		defer nap.SetSlack(slack)
	}
	return nap.For(length)
}

// Spin keeps the CPU until deadline, using its pause instruction. Where CanSpin
// is false it sleeps instead.
func (c *System) Spin(deadline time.Duration) time.Duration {
	if !c.CanSpin() {
		time.Sleep(deadline - c.Now())
	}
	return spin(c.Now, deadline)
}

func spin(read func() time.Duration, deadline time.Duration) time.Duration {
	for {
		if now := read(); now >= deadline {
			return now
		}
		pause()
	}
}

// CanSpin is false on WebAssembly, where a spin freezes the page, and in a synctest bubble.
func (c *System) CanSpin() bool { return runtime.GOARCH != "wasm" && c.bubble == nil }

// Wake ends the Sleep in progress, or else the next one.
func (c *System) Wake() {
	if c.woken.Swap(true) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.native != nil {
		c.native.interrupt()
	}
	c.fallback.wake()
}

// Close frees the kernel timer. It must not be called during a Sleep. The clock
// goes on working, with Go's timers.
func (c *System) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	native := c.native
	c.native, c.tried = nil, true
	if native == nil {
		return nil
	}
	return native.close()
}

func (c *System) open() *nativeTimer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.tried {
		c.native, c.tried = openNativeTimer(c), true
	}
	return c.native
}
