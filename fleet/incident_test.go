package fleet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func blockFor(d time.Duration) func(fleet.Tick) { return func(fleet.Tick) { time.Sleep(d) } }

func explode(fleet.Tick) { panic("no such map") }

func TestABlockedMatchAndAPanicCostTheRestNoTick(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		synctest.Test(t, func(t *testing.T) {
			r, rate := newRig(t, fleet.Config{Workers: workers}), takt.Hz(64)
			blocked := r.add(fleet.LoopConfig{TickRate: rate, Tick: on(10, blockFor(time.Second))})
			panicked := r.add(fleet.LoopConfig{TickRate: rate, Tick: on(20, explode)})
			rest := r.addMany(200, fleet.LoopConfig{TickRate: rate})
			time.AfterFunc(500*ms, func() { simtest.Equal(t, "slow loops meanwhile", r.Stats().SlowLoops, 1) })
			stats := r.runFor(2*time.Second + ms)

			expectUnharmed(t, rest, rate, 2*time.Second, 20*ms+batching+1)
			simtest.Equal(t, "the blocked match's drops", blocked.Ledger().DroppedTicks, 64-16)
			simtest.Equal(t, "its ticks", len(blocked.ticks), 128-48)
			simtest.Equal(t, "the panicked match's ticks", len(panicked.ticks), 20)
			simtest.Equal(t, "loops, slow loops and drops", [...]int{stats.Loops, stats.SlowLoops, int(stats.DroppedTicks)}, [...]int{201, 0, 48})

			if len(r.incidents) != 2 {
				t.Fatalf("incidents: %v", r.incidents)
			}
			slow, crash := r.incidents[0], r.incidents[1]
			if slow.Kind != fleet.Slow || slow.Loop != blocked.Loop || !strings.Contains(slow.Err.Error(), "taken 20ms") {
				t.Errorf("first incident: %v", slow)
			}
			if crash.Kind != fleet.Panicked || crash.Loop != panicked.Loop ||
				!strings.Contains(crash.Err.Error(), "no such map") || !bytes.Contains(crash.Stack, []byte("fleet_test.explode")) {
				t.Errorf("second incident: %v %v\n%s", crash.Kind, crash.Err, crash.Stack)
			}
		})
	}
}

func TestManyMatchesBlockingTogetherCostTheRestNoTick(t *testing.T) {
	for blocking, rounds := range map[int]time.Duration{3: 2, 30: 5, 500: 9} {
		synctest.Test(t, func(t *testing.T) {
			r, rate := newRig(t, fleet.Config{Workers: 1}), takt.Hz(64)
			r.addMany(blocking, fleet.LoopConfig{TickRate: rate, Tick: on(5, blockFor(time.Second))})
			rest := r.addMany(100, fleet.LoopConfig{TickRate: rate})
			before := runtime.NumGoroutine()
			time.AfterFunc(1450*ms, func() {
				// Beside its worker, a fleet may keep 32 spares. The count also has any goroutine that is just ending.
				if extra := runtime.NumGoroutine() - before; extra > 50 {
					t.Errorf("%d goroutines are left over", extra)
				}
			})
			stats := r.runFor(1500 * ms)
			expectUnharmed(t, rest, rate, 1500*ms, rounds*20*ms+ms)
			simtest.Equal(t, "slow incidents", stats.Incidents[fleet.Slow], int64(blocking))
		})
	}
}

func TestAMatchThatIsAlwaysSlowDelaysTheRestOnce(t *testing.T) {
	// The second is never slow in one tick, but falls ever further behind.
	for _, cost := range []time.Duration{50 * ms, 15 * ms} {
		synctest.Test(t, func(t *testing.T) {
			r, rate := newRig(t, fleet.Config{Workers: 1}), takt.Hz(128)
			r.add(fleet.LoopConfig{TickRate: rate, Tick: func(fleet.Tick) error { time.Sleep(cost); return nil }})
			early := r.addMany(20, fleet.LoopConfig{TickRate: rate})
			late := make(chan []*match, 1)
			time.AfterFunc(time.Second, func() { late <- r.addMany(20, fleet.LoopConfig{TickRate: rate}) })
			r.runFor(3 * time.Second)

			expectUnharmed(t, early, rate, 3*time.Second, 44*ms) // at worst a turn of 15 ms, then 28 ms of the next
			expectUnharmed(t, <-late, rate, 2*time.Second, batching)
			simtest.Equal(t, "incidents", len(r.incidents), 1)
		})
	}
}

func TestAFreeWorkerCoversForALongTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, rate := newRig(t, fleet.Config{Workers: 2}), takt.Hz(50)
		r.add(fleet.LoopConfig{TickRate: rate, Cost: 15 * ms, Tick: func(fleet.Tick) error { time.Sleep(15 * ms); return nil }})
		rest := r.addMany(200, fleet.LoopConfig{TickRate: rate})
		r.runFor(time.Second)
		expectUnharmed(t, rest, rate, time.Second, batching)
	})
}

func TestAReportThatBlocksHoldsUpNoLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fleet.Config{Workers: 1, Report: func(fleet.Incident) { time.Sleep(time.Second) }})
		r.add(fleet.LoopConfig{Tick: on(3, explode)})
		r.add(fleet.LoopConfig{Tick: on(9, blockFor(time.Second))})
		r.add(fleet.LoopConfig{Tick: func(fleet.Tick) error { return io.EOF }})
		rest := r.addMany(50, fleet.LoopConfig{TickRate: takt.Hz(64)})
		r.runFor(2 * time.Second)
		expectUnharmed(t, rest, takt.Hz(64), 2*time.Second, 41*ms)
	})
}

func TestEachWayOfFailingIsReported(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	for name, tick := range map[string]func(fleet.Tick) error{
		"error":  func(fleet.Tick) error { return io.EOF },
		"panic":  func(fleet.Tick) error { panic(io.EOF) },
		"goexit": func(fleet.Tick) error { runtime.Goexit(); return nil },
		"slow":   on(1, func(fleet.Tick) { r.sim.Advance(30 * ms) }),
	} {
		r.add(fleet.LoopConfig{Name: name, Tick: tick})
	}
	stats := r.runFor(time.Second)

	got := map[string]string{}
	for _, incident := range r.incidents {
		got[incident.Loop.Name()] = fmt.Sprint(incident.Kind, ": ", incident.Err, ", ", errors.Is(incident.Err, io.EOF))
	}
	simtest.Equal(t, "error", got["error"], "failed: EOF, true")
	simtest.Equal(t, "panic", got["panic"], "panicked: fleet: a tick panicked: EOF, true")
	simtest.Equal(t, "goexit", got["goexit"], "panicked: fleet: a tick called runtime.Goexit, false")
	simtest.Equal(t, "slow", got["slow"], "slow: fleet: a tick has taken 30ms; SlowTick is 20ms, false")
	simtest.Equal(t, "counts", fmt.Sprint(stats.Incidents), "map[slow:1 failed:1 panicked:2 saturated:0 costly:0]")
	simtest.Equal(t, "loops left", stats.Loops, 1)
}

func TestIncidentsAreLoggedByDefault(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)

	f, _ := fleet.New(fleet.Config{Clock: clock.NewSim(clock.SimConfig{})})
	_, _ = f.Add(fleet.LoopConfig{Name: "de\ndust", Tick: on(1, explode)})
	simtest.Equal(t, "Run", f.Run(t.Context()), nil)
	for _, want := range []string{`loop="de\ndust"`, "no such map", "fleet_test.explode"} {
		if !strings.Contains(logged.String(), want) {
			t.Errorf("%q is not in the log: %s", want, &logged)
		}
	}
}
