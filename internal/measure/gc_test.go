package measure

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// holdCollector leaves the test as the only thing that starts a collection, and lets
// the last one recede by more than a step of any wall clock.
func holdCollector(t *testing.T) {
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
	runtime.GC()
	time.Sleep(40 * ms)
}

func TestRealCollectionCostsOnlyInItsOwnSpan(t *testing.T) {
	holdCollector(t)
	gc := newRuntimeGC(metricsReader())
	simtest.Equal(t, "a span with none", gc.Cost(ms), 0)

	// A coarse clock may time a whole cycle at zero, but not a thousand.
	for tries := 0; gc.Cost(time.Hour) == 0; tries++ {
		if tries == 1000 {
			t.Fatal("collections cost nothing")
		}
		runtime.GC()
	}
	before := gc.read()
	runtime.GC()
	after := gc.read()
	simtest.Equal(t, "cycles counted", after.cycles-before.cycles, 1)
	simtest.Equal(t, "at least two stops counted", after.extraStops >= before.extraStops, true)
}

func TestCycleUnderWayIsToldFromAnExtraStop(t *testing.T) {
	holdCollector(t)
	reading, reads := gcReading{cycles: 2, spent: 10 * ms}, 0
	gc := newRuntimeGC(func() gcReading { reads++; return reading })
	gc.Settle()
	simtest.Equal(t, "readings with no frame late", reads, 1)

	reading.extraStops = 1
	simtest.Equal(t, "under way", gc.Cost(0), 5*ms)
	reading = gcReading{cycles: 3, spent: 17 * ms, extraStops: 1} // it had to stop again
	gc.Settle()
	simtest.Equal(t, "ended", gc.Cost(0), 0)

	reading = gcReading{cycles: 4, spent: 20 * ms, extraStops: 2} // so did one that was not watched
	simtest.Equal(t, "mistaken for one under way", gc.Cost(0), 3*ms)
	gc.underWaySince = time.Now().Add(-2 * longestCycle)
	gc.Settle()
	simtest.Equal(t, "found out", gc.Cost(0), 0)
}
