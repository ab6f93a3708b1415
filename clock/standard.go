package clock

import "time"

// Standard is a clock made of Go's own timers. It never spins and holds no file descriptor,
// and on Linux its sleeps end up to a millisecond late. A [System] clock that is made inside
// a testing/synctest bubble behaves as one of these, so tests can keep the default clock.
type Standard struct {
	epoch time.Time
	timer goTimer
}

// NewStandard returns a clock that reads zero now.
func NewStandard() *Standard {
	return &Standard{epoch: time.Now(), timer: newGoTimer()}
}

// Now returns the time since the clock was made.
func (c *Standard) Now() time.Duration { return time.Since(c.epoch) }

// Sleep waits until deadline, or returns false after Wake.
func (c *Standard) Sleep(deadline time.Duration) bool { return c.timer.sleep(deadline - c.Now()) }

// Spin sleeps until deadline. Wake does not end it.
func (c *Standard) Spin(deadline time.Duration) time.Duration {
	time.Sleep(deadline - c.Now())
	return c.Now()
}

// Wake ends the Sleep in progress, or else the next one.
func (c *Standard) Wake() { c.timer.wake() }

// CanSpin returns false.
func (c *Standard) CanSpin() bool { return false }

// goTimer is an interruptible sleep that works everywhere. System falls back on
// it when the platform refuses a better one.
type goTimer struct {
	timer *time.Timer
	woken chan struct{}
}

func newGoTimer() goTimer { return goTimer{woken: make(chan struct{}, 1)} }

func (t *goTimer) sleep(d time.Duration) bool {
	select {
	case <-t.woken:
		return false
	default:
	}
	if t.timer == nil {
		t.timer = time.NewTimer(d)
	} else {
		t.timer.Reset(d)
	}
	select {
	case <-t.timer.C:
		return true
	case <-t.woken:
		t.timer.Stop()
		return false
	}
}

func (t *goTimer) wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}
