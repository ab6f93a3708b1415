package clock

import (
	"testing"
	"time"
)

func TestCounterClockFollowsItsReference(t *testing.T) {
	const step = 10 * time.Millisecond
	for name, c := range map[string]struct {
		countsPerStep uint64 // after calibration at 30,000,000
		jump          int64  // of the counter, halfway
		within        time.Duration
	}{
		"steady":            {30_000_000, 0, 1},
		"reference slewed":  {30_003_000, 0, 11 * time.Microsecond},
		"counter reset":     {30_000_000, -9_000_000_000, 1},
		"counted a suspend": {30_000_000, 1 << 50, 1},
	} {
		t.Run(name, func(t *testing.T) {
			count, reference := uint64(1e6), time.Hour
			clock := newCounterClock(func() uint64 { return count }, func() time.Duration { return reference },
				func(time.Duration) { count, reference = count+30_000_000, reference+step })
			var previous time.Duration
			for i := range 1000 {
				count, reference = count+c.countsPerStep, reference+step
				if i == 500 {
					count += uint64(c.jump)
				}
				now := clock.now()
				if now < previous || (now-reference).Abs() > c.within {
					t.Fatalf("step %d: read %v after %v; the reference reads %v", i, now, previous, reference)
				}
				previous = now
			}
		})
	}
}

func TestCounterClockHoldsWhenTheCounterSlipsBack(t *testing.T) {
	count, reference := uint64(0), time.Duration(0)
	clock := newCounterClock(func() uint64 { return count }, func() time.Duration { return reference },
		func(d time.Duration) { count, reference = count+uint64(d), reference+d })
	count += 1000
	first := clock.now()
	count -= 500 // as on moving to another core
	if second := clock.now(); second != first {
		t.Errorf("read %v, then %v", first, second)
	}
}

func TestStoppedCounterIsNotUsed(t *testing.T) {
	var reference time.Duration
	if newCounterClock(func() uint64 { return 7 }, func() time.Duration { return reference }, func(d time.Duration) { reference += d }) != nil {
		t.Error("calibrated against a counter that does not count")
	}
}
