package fleet

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// pretend gives the process a GOMAXPROCS and a CPU quota until the test ends.
func pretend(t *testing.T, procs int, quota float64) {
	t.Helper()
	oldProcs, oldQuota := runtime.GOMAXPROCS(procs), cpuQuota
	cpuQuota = func() float64 { return quota }
	t.Cleanup(func() {
		runtime.GOMAXPROCS(oldProcs)
		cpuQuota = oldQuota
	})
}

// expectRoom fills a fleet with loops that each need a twentieth of a core.
func expectRoom(t *testing.T, cfg Config, want int) {
	t.Helper()
	f, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	for err == nil {
		_, err = f.Admit(LoopConfig{TickRate: takt.Hz(50), Cost: time.Millisecond, Tick: func(Tick) error { return nil }})
	}
	if stats := f.Stats(); stats.Loops != want || stats.Load != defaultMaxLoad {
		t.Errorf("admitted %d loops, for a load of %v; want %d and %v", stats.Loops, stats.Load, want, defaultMaxLoad)
	}
}

func TestLoadIsAShareOfTheCoresThatTheProcessHas(t *testing.T) {
	for name, c := range map[string]struct {
		workers, procs int
		quota          float64
		want           int
	}{
		"a quota of one CPU":       {0, 2, 1, 16},
		"a quota of half a CPU":    {0, 2, 0.5, 8},
		"a quota above GOMAXPROCS": {0, 2, 100, 32},
		"Workers as given":         {4, 2, 1.5, 64},
	} {
		t.Run(name, func(t *testing.T) {
			pretend(t, c.procs, c.quota)
			expectRoom(t, Config{Workers: c.workers}, c.want)
		})
	}
}

func TestInSimulatedTimeEveryWorkerCounts(t *testing.T) {
	pretend(t, 1, 0.5)
	expectRoom(t, Config{Clock: clock.NewSim(clock.SimConfig{})}, 16)
	synctest.Test(t, func(t *testing.T) { expectRoom(t, Config{}, 16) })
}
