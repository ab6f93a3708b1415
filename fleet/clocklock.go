package fleet

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/engine"
)

// clockLock is the fleet's lock and its time. The clock is the user's code, so it is
// read just before the lock is taken, and woken just after the lock is released.
type clockLock struct {
	mu    sync.Mutex
	wake  bool // guarded by mu
	clock clock.Clock
	spins bool

	started atomic.Bool
	offset  atomic.Int64 // the fleet's time, less the clock's
	latest  atomic.Int64 // the fleet's time at the highest reading
}

func (c *clockLock) Lock() {
	if c.started.Load() {
		c.read()
	}
	c.mu.Lock()
}

// lockBusily is Lock for a worker. It spins for about as long as another can take over a large
// batch, because a thread that sleeps for the lock may wait milliseconds for a CPU afterwards.
func (c *clockLock) lockBusily() {
	const tries = 2000 // of about 50 ns
	for i := 0; c.spins && i < tries; i++ {
		c.read()
		if c.mu.TryLock() {
			return
		}
	}
	c.Lock()
}

func (c *clockLock) Unlock() {
	wake := c.wake
	c.wake = false
	c.mu.Unlock()
	if wake {
		c.clock.Wake()
	}
}

func (c *clockLock) wakeOnUnlock() { c.wake = true }

// start makes the clock's reading origin the fleet's zero.
func (c *clockLock) start(origin time.Duration) {
	c.offset.Store(int64(-origin))
	c.started.Store(true)
}

// skip leaves out the time since the last reading.
func (c *clockLock) skip() { c.offset.Store(c.latest.Load() - int64(c.clock.Now())) }

// peek returns the fleet's time without the lock. It may go back if the clock does.
func (c *clockLock) peek() time.Duration {
	if !c.started.Load() {
		return 0
	}
	return c.clock.Now() + c.clockOffset()
}

func (c *clockLock) clockOffset() time.Duration { return time.Duration(c.offset.Load()) }

// read brings latest up to date. It loads latest before it reads the clock, so a
// lower reading means that the clock went back, not that another goroutine was faster.
func (c *clockLock) read() {
	latest, offset := c.latest.Load(), c.offset.Load()
	now := int64(c.clock.Now()) + offset
	if _, move := engine.Since(time.Duration(latest), time.Duration(now), 0); move == engine.Jumped {
		c.offset.CompareAndSwap(offset, offset+latest-now)
		return
	}
	for now > latest && !c.latest.CompareAndSwap(latest, now) {
		latest = c.latest.Load()
	}
}
