package fleet_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

// onceASecond returns a tick that acts at a random place in each second.
func onceASecond(hz int, random *rand.Rand, act func()) func(fleet.Tick) error {
	place := random.Int64N(int64(hz))
	return func(tick fleet.Tick) error {
		if tick.Index%int64(hz) == place {
			act()
		}
		return nil
	}
}

func TestMatchesThatWaitForADatabaseLoseNoTickAndAddNoLoad(t *testing.T) {
	for _, wait := range []time.Duration{500 * us, 5 * ms, 15 * ms, 30 * ms} {
		synctest.Test(t, func(t *testing.T) {
			r, rate, random := newRig(t, fleet.Config{Workers: 2}), takt.Hz(10), rand.New(rand.NewPCG(1, 2))
			var matches []*match
			for range 500 {
				matches = append(matches, r.add(fleet.LoopConfig{TickRate: rate, Tick: onceASecond(10, random, func() { time.Sleep(wait) })}))
			}
			stats := r.runFor(4 * time.Second)
			expectUnharmed(t, matches, rate, 4*time.Second, 10*ms)
			simtest.Equal(t, "load", stats.Load, 0)
			simtest.Equal(t, "time blocked, of that busy", stats.Blocked, stats.Busy)
			simtest.Equal(t, "a match's time blocked, in whole waits", matches[0].Stats().Blocked.Round(3*wait+wait/2), 3*wait+wait/2)
			if stats.Blocked < 1900*wait {
				t.Errorf("%v was found blocked; want nearly 2000 × %v", stats.Blocked, wait)
			}
		})
	}
}

func waitForTheDatabase(answered <-chan struct{}) { <-answered }

func TestBeyondMaxBlockedTicksWaitAndAnIncidentSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fleet.Config{Workers: 2, MaxBlocked: 8, SlowTick: time.Hour})
		answered := make(chan struct{})
		matches := r.addMany(30, fleet.LoopConfig{TickRate: takt.Hz(50), Tick: on(2, func(fleet.Tick) { waitForTheDatabase(answered) })})
		time.AfterFunc(200*ms, func() {
			simtest.Equal(t, "loops blocked, with the workers' own", r.Stats().BlockedLoops, 10)
			close(answered)
		})
		stats := r.runFor(time.Second)

		expectUnharmed(t, matches, takt.Hz(50), time.Second, 200*ms)
		simtest.Equal(t, "counted", stats.Incidents[fleet.Saturated], 1)
		if len(r.incidents) != 1 {
			t.Fatalf("incidents: %v", r.incidents)
		}
		got := r.incidents[0]
		simtest.Equal(t, "incident", fmt.Sprint(got.Kind, ": ", got.Err), "saturated: fleet: 10 loops are blocked, so ticks are waiting; MaxBlocked is 8")
		if !bytes.Contains(got.Stack, []byte("waitForTheDatabase")) {
			t.Errorf("the stack is %s", got.Stack)
		}
	})
}

func waitForTheDisk() { time.Sleep(time.Second) }

func TestEachSlowIncidentHasTheStackOfItsOwnTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, answered := newRig(t, fleet.Config{}), make(chan struct{})
		r.add(fleet.LoopConfig{Name: "waitForTheDatabase", Tick: on(2, func(fleet.Tick) { waitForTheDatabase(answered) })})
		r.add(fleet.LoopConfig{Name: "waitForTheDisk", Tick: on(2, func(fleet.Tick) { waitForTheDisk() })})
		time.AfterFunc(time.Second, func() { close(answered) })
		r.runFor(2 * time.Second)
		simtest.Equal(t, "incidents", len(r.incidents), 2)
		for _, incident := range r.incidents {
			if stack := string(incident.Stack); !strings.Contains(stack, incident.Loop.Name()) || strings.Count(stack, "fleet_test.waitFor") != 1 {
				t.Errorf("%s has the stack %s", incident.Loop.Name(), stack)
			}
		}
	})
}

// With one seat, a goroutine ends after each slow tick, and its worker is used again by a new one.
func TestAWorkerThatIsUsedAgainHasItsNewStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fleet.Config{Workers: 1})
		for i := range int64(5) {
			r.add(fleet.LoopConfig{TickRate: takt.Hz(1), Tick: on(2*i+1, func(fleet.Tick) { waitForTheDisk() })})
		}
		r.runFor(12 * time.Second)
		simtest.Equal(t, "incidents", len(r.incidents), 5)
		for i, incident := range r.incidents {
			if !bytes.Contains(incident.Stack, []byte("waitForTheDisk")) {
				t.Errorf("incident %d has the stack %s", i, incident.Stack)
			}
		}
	})
}

func TestSlowIncidentsAreRateLimited(t *testing.T) {
	everyOther := func(tick fleet.Tick) error {
		time.Sleep(time.Duration(tick.Index%2) * 25 * ms)
		return nil
	}
	for matches, want := range map[int]struct{ counted, reported int }{1: {3, 3}, 50: {150, 10 + 24}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, fleet.Config{})
			r.addMany(matches, fleet.LoopConfig{TickRate: takt.Hz(64), Tick: everyOther})
			stats := r.runFor(25 * time.Second)
			simtest.Equal(t, "counted", stats.Incidents[fleet.Slow], int64(want.counted))
			if got := len(r.incidents); got > want.reported || got < min(want.counted, 28) {
				t.Errorf("%d matches made %d reports; want about %d", matches, got, want.reported)
			}
		})
	}
}

// Each of 500 matches works for 100 µs a tick, which is half a core in all, and waits once a second.
func BenchmarkBlocking(b *testing.B) {
	for _, way := range blockingWays {
		for _, wait := range []time.Duration{5 * ms, 15 * ms, 30 * ms} {
			b.Run(fmt.Sprint(way.name, "/", wait), func(b *testing.B) {
				r, random := newRig(b, fleet.Config{Workers: 2}), rand.New(rand.NewPCG(1, 2))
				for range 500 {
					block := onceASecond(10, random, func() { way.block(wait) })
					r.add(fleet.LoopConfig{TickRate: takt.Hz(10), Tick: func(tick fleet.Tick) error { spin(100 * us); return block(tick) }})
				}
				go func() { _ = r.Run(context.Background()) }()
				var load float64
				for b.Loop() {
					time.Sleep(time.Second)
					load = max(load, r.Load())
				}
				stats := r.Stats()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(load, "highest-load")
				b.ReportMetric(float64(stats.DroppedTicks), "dropped")
				b.ReportMetric(1000*stats.LateSeconds/float64(stats.Ticks), "mean-late-ms")
				_ = r.Shutdown(context.Background())
			})
		}
	}
}

type blockingWay struct {
	name  string
	block func(time.Duration)
}

var blockingWays = []blockingWay{{"parked", time.Sleep}}

func spin(d time.Duration) {
	for began := time.Now(); time.Since(began) < d; { //nolint:revive // the loop is the work
	}
}
