package workers

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
)

// Mutex is a lock that also tells the time. The clock may be the user's code, which must not run under
// the lock. So the clock is read just before the lock is taken, and woken just after the lock is released.
type Mutex struct {
	Clock clock.Clock

	mu    sync.Mutex
	wake  bool // guarded by mu
	spins bool

	started atomic.Bool
	offset  atomic.Int64 // the time, less the clock's reading
	latest  atomic.Int64 // the time at the highest reading
}

// Lock reads the clock, and takes the lock.
func (m *Mutex) Lock() {
	if m.started.Load() {
		m.read()
	}
	m.mu.Lock()
}

// Unlock releases the lock.
func (m *Mutex) Unlock() {
	wake := m.wake
	m.wake = false
	m.mu.Unlock()
	if wake {
		m.Clock.Wake()
	}
}

// Now returns the time when the lock was last taken. It is zero until the pool starts, and never goes back.
func (m *Mutex) Now() time.Duration { return time.Duration(m.latest.Load()) }

// Peek reads the time without the lock. It may go back if the clock does.
func (m *Mutex) Peek() time.Duration {
	if !m.started.Load() {
		return 0
	}
	return m.Clock.Now() + m.clockOffset()
}

// lockBusily is Lock for a worker, and reports whether it got the lock without sleeping. A thread that sleeps for the lock may
// wait milliseconds for a CPU afterwards. So a worker first spins, for about as long as a large batch takes to fill.
// That takes the p99 lateness of 10,000 matches from 5 ms to 0.6.
func (m *Mutex) lockBusily() bool {
	m.read()
	if m.mu.TryLock() {
		return true
	}
	const longestSpin = 100 * time.Microsecond
	for until := m.Now() + longestSpin; m.spins && m.Peek() < until; {
		if m.mu.TryLock() {
			m.read() // it spins only on the system's clock, which is safe under the lock
			return true
		}
	}
	m.Lock()
	return false
}

func (m *Mutex) wakeOnUnlock() { m.wake = true }

// start makes this reading of the clock the time zero.
func (m *Mutex) start(origin time.Duration) {
	m.offset.Store(int64(-origin))
	m.started.Store(true)
}

// skip leaves out the time since the last reading.
func (m *Mutex) skip() { m.offset.Store(m.latest.Load() - int64(m.Clock.Now())) }

func (m *Mutex) clockOffset() time.Duration { return time.Duration(m.offset.Load()) }

// read brings latest up to date. It loads latest before it reads the clock, so a lower reading
// means that the clock went back, and not that another goroutine was faster. Time then goes on from latest.
func (m *Mutex) read() {
	latest, offset := m.latest.Load(), m.offset.Load()
	now := int64(m.Clock.Now()) + offset
	if now < latest {
		m.offset.CompareAndSwap(offset, offset+latest-now)
		return
	}
	for now > latest && !m.latest.CompareAndSwap(latest, now) {
		latest = m.latest.Load()
	}
}
