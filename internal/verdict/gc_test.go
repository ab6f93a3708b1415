package stats

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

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
	want(t, "a span with none", gc.cost(ms), 0)

	// A coarse clock may time a whole cycle at zero, but not a thousand.
	for tries := 0; gc.cost(time.Hour) == 0; tries++ {
		if tries == 1000 {
			t.Fatal("collections cost nothing")
		}
		runtime.GC()
	}
	before := gc.read()
	runtime.GC()
	after := gc.read()
	want(t, "cycles counted", after.cycles-before.cycles, 1)
	want(t, "at least two stops counted", after.extraStops >= before.extraStops, true)
}

func TestCycleUnderWayIsToldFromAnExtraStop(t *testing.T) {
	holdCollector(t)
	reading, reads := gcReading{cycles: 2, spent: 10 * ms}, 0
	gc := newRuntimeGC(func() gcReading { reads++; return reading })
	gc.settle()
	want(t, "readings with no frame late", reads, 1)

	reading.extraStops = 1
	want(t, "under way", gc.cost(0), 5*ms)
	reading = gcReading{cycles: 3, spent: 17 * ms, extraStops: 1} // it had to stop again
	gc.settle()
	want(t, "ended", gc.cost(0), 0)

	reading = gcReading{cycles: 4, spent: 20 * ms, extraStops: 2} // so did one that was not watched
	want(t, "mistaken for one under way", gc.cost(0), 3*ms)
	gc.underWaySince = time.Now().Add(-2 * longestCycle)
	gc.settle()
	want(t, "found out", gc.cost(0), 0)
}
