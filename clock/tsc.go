package clock

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/wide"
)

// TSC reads the CPU's time stamp counter, as Destiny does, and sleeps as [System]
// does. It is calibrated against the monotonic clock when it is made and about
// once a second after that, and it never goes back. Without an invariant TSC on
// amd64, and on architectures other than amd64 and arm64, it is a System clock.
type TSC struct {
	system  *System
	counter *counterClock // nil if there is no steady counter
}

// NewTSC returns a TSC clock. Calibrating takes about 10 ms.
func NewTSC() *TSC {
	c := &TSC{system: NewSystem()}
	if hasSteadyCounter() && c.system.CanSpin() {
		c.counter = newCounterClock(readCounter, c.system.Now, time.Sleep)
	}
	return c
}

// Now returns the time, from the same origin as a System clock.
func (c *TSC) Now() time.Duration {
	if c.counter == nil {
		return c.system.Now()
	}
	return c.counter.now()
}

// Sleep waits until deadline, or returns false after Wake.
func (c *TSC) Sleep(deadline time.Duration) bool {
	for left := deadline - c.Now(); ; left = deadline - c.Now() {
		if !c.system.Sleep(wide.Add(c.system.Now(), max(left, 0))) {
			return false
		}
		if c.Now() >= deadline {
			return true
		}
	}
}

// Nap is as for [System].
func (c *TSC) Nap(deadline time.Duration) { c.system.Nap(c.system.Now() + deadline - c.Now()) }

// Spin keeps the CPU until deadline, using its pause instruction.
func (c *TSC) Spin(deadline time.Duration) time.Duration {
	if c.counter == nil {
		return c.system.Spin(deadline)
	}
	return spin(c.counter.now, deadline)
}

// CanSpin is as for [System].
func (c *TSC) CanSpin() bool { return c.system.CanSpin() }

// Wake ends the Sleep in progress, or else the next one.
func (c *TSC) Wake() { c.system.Wake() }

// Close frees the kernel timer, as for [System].
func (c *TSC) Close() error { return c.system.Close() }

// counterClock turns counts into time along a line that it redraws from time to
// time, so that it follows the reference clock through slewing and suspend.
type counterClock struct {
	count     func() uint64
	reference func() time.Duration

	// The line, under a sequence lock: version is odd while it is being redrawn.
	version  atomic.Uint64
	atCount  atomic.Uint64
	atTime   atomic.Int64
	perCount atomic.Uint64 // nanoseconds, with 32 bits of fraction
	validFor atomic.Uint64 // counts

	highest atomic.Int64
}

const (
	firstCalibration = 10 * time.Millisecond
	recalibrateEvery = time.Second
)

func newCounterClock(count func() uint64, reference func() time.Duration, sleep func(time.Duration)) *counterClock {
	c := &counterClock{count: count, reference: reference}
	firstCount, firstTime := c.sample()
	sleep(firstCalibration)
	atCount, atTime := c.sample()
	if atCount <= firstCount || atTime <= firstTime {
		return nil
	}
	c.draw(atCount, atTime, slope(atTime-firstTime, atCount-firstCount), atTime-firstTime)
	return c
}

func slope(elapsed time.Duration, counts uint64) uint64 {
	return uint64(max(wide.Floor(int64(elapsed), 1<<32, int64(counts)), 1))
}

// sample reads both clocks at once: the tightest of a few tries.
func (c *counterClock) sample() (count uint64, at time.Duration) {
	tightest := uint64(math.MaxUint64)
	for range 4 {
		before, reference, after := c.count(), c.reference(), c.count()
		if gap := after - before; gap < tightest {
			tightest, count, at = gap, before+gap/2, reference
		}
	}
	return count, at
}

// draw trusts a slope for ten times the baseline that it was measured over.
func (c *counterClock) draw(atCount uint64, atTime time.Duration, perCount uint64, baseline time.Duration) {
	valid := 10 * min(baseline, recalibrateEvery/10)
	c.atCount.Store(atCount)
	c.atTime.Store(int64(atTime))
	c.perCount.Store(perCount)
	c.validFor.Store(uint64(wide.Floor(int64(valid), 1<<32, int64(perCount))))
}

func (c *counterClock) now() time.Duration {
	version := c.version.Load()
	counts := c.count() - c.atCount.Load()
	hi, lo := bits.Mul64(counts, c.perCount.Load())
	now := c.atTime.Load() + int64(hi<<32|lo>>32)
	expired := counts > c.validFor.Load() // a counter that went back wraps to here

	if torn := version%2 == 1 || c.version.Load() != version; torn || expired {
		if !torn && c.version.CompareAndSwap(version, version+1) {
			c.recalibrate()
			c.version.Add(1)
		}
		now = int64(c.reference())
	}
	for {
		highest := c.highest.Load()
		if now <= highest {
			return time.Duration(highest)
		}
		if c.highest.CompareAndSwap(highest, now) {
			return time.Duration(now)
		}
	}
}

func (c *counterClock) recalibrate() {
	atCount, atTime := c.sample()
	counts, elapsed := int64(atCount-c.atCount.Load()), atTime-time.Duration(c.atTime.Load())
	perCount, baseline := c.perCount.Load(), firstCalibration
	if counts > 0 && elapsed > 0 {
		// A slope over 1% off means that one clock stopped, as in a suspend.
		if measured := slope(elapsed, uint64(counts)); max(measured, perCount)-min(measured, perCount) < perCount/100 {
			perCount, baseline = measured, elapsed
		}
	}
	c.draw(atCount, atTime, perCount, baseline)
}
