package clock_test

import (
	"math"
	"testing"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

// eachRealClock runs a test of the Clock contract. None asserts that a clock is fast.
func eachRealClock(t *testing.T, test func(*testing.T, clock.Clock)) {
	system, closed, tsc := clock.NewSystem(), clock.NewSystem(), clock.NewTSC()
	simtest.Must(t, closed.Close())
	for name, c := range map[string]clock.Clock{"system": system, "closed": closed, "tsc": tsc, "standard": clock.NewStandard()} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
	simtest.Must(t, system.Close())
	simtest.Must(t, tsc.Close())
}

func TestWaitsNeverEndEarly(t *testing.T) {
	eachRealClock(t, func(t *testing.T, c clock.Clock) {
		for _, length := range []time.Duration{-time.Second, 0, 1, 30 * time.Microsecond, 300 * time.Microsecond, 3 * ms} {
			deadline := c.Now() + length
			if !c.Sleep(deadline) || c.Now() < deadline {
				t.Errorf("a sleep of %v ended early", length)
			}
			deadline = c.Now() + length
			if c.Spin(deadline) < deadline {
				t.Errorf("a spin of %v ended early", length)
			}
		}
	})
}

func TestWakeEndsOneSleep(t *testing.T) {
	eachRealClock(t, func(t *testing.T, c clock.Clock) {
		c.Wake()
		c.Wake()
		simtest.Equal(t, "slept after an early Wake", c.Sleep(math.MaxInt64), false)
		simtest.Equal(t, "slept the time after", c.Sleep(c.Now()+ms), true)
		for i := range 200 { // at every point of going to sleep
			time.AfterFunc(time.Duration(i)*time.Microsecond, c.Wake)
			simtest.Equal(t, "slept", c.Sleep(math.MaxInt64), false)
		}
	})
}

func TestSystemAndTSCShareAnOrigin(t *testing.T) {
	system := clock.NewSystem()
	for _, other := range []clock.Clock{clock.NewSystem(), clock.NewTSC()} {
		before, reading, after := system.Now(), other.Now(), system.Now()
		if slack := 20 * ms; reading < before-slack || reading > after+slack {
			t.Errorf("%T read %v between %v and %v", other, reading, before, after)
		}
	}
}

func BenchmarkNow(b *testing.B) {
	for name, c := range map[string]clock.Clock{"system": clock.NewSystem(), "tsc": clock.NewTSC()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.Now()
			}
		})
	}
}
