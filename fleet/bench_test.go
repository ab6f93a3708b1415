package fleet_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/testkit/simtest"
)

// jumpingClock costs as much to read as a real clock, but moves only by jumping to the end of each sleep. A fleet
// takes it for a real clock, and so runs ticks in batches. No tick is ever late, however busy the machine is.
type jumpingClock struct {
	clock.Clock
	now atomic.Int64
}

func (c *jumpingClock) Now() time.Duration {
	c.Clock.Now()
	return time.Duration(c.now.Load())
}

func (c *jumpingClock) Sleep(deadline time.Duration) bool {
	if deadline > time.Duration(c.now.Load())+time.Hour {
		return c.Clock.Sleep(deadline)
	}
	c.now.Store(int64(deadline))
	return true
}

// BenchmarkOverhead is the CPU time that one worker spends on an empty tick. `takt bench fleet` adds the cost of sleeping and of sharing the lock.
func BenchmarkOverhead(b *testing.B) {
	for _, matches := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(matches), func(b *testing.B) {
			f, err := fleet.New(fleet.Config{Workers: 1, Clock: &jumpingClock{Clock: clock.NewStandard()}})
			simtest.Must(b, err)
			ctx, stop := context.WithCancel(b.Context())
			defer stop()
			var began, spent time.Duration
			var ticks atomic.Int64
			warmUp := int64(3 * matches)
			for range matches {
				_, err := f.Add(fleet.LoopConfig{TickRate: takt.Hz(20), Tick: func(fleet.Tick) error {
					switch ticks.Add(1) {
					case warmUp:
						began = cputime.Process()
					case warmUp + int64(b.N):
						spent = cputime.Process() - began
						stop()
					}
					return nil
				}})
				simtest.Must(b, err)
			}
			_ = f.Run(ctx)
			b.ReportMetric(float64(spent)/float64(b.N), "ns/op")
		})
	}
}

// idleFleet returns a fleet of so many matches, which has not been run.
func idleFleet(b *testing.B, matches int) *fleet.Fleet {
	b.Helper()
	r := newRig(b, fleet.Config{})
	addIdlers(b, r.Fleet, matches, takt.Hz(20))
	b.ReportAllocs()
	return r.Fleet
}

func BenchmarkAdd(b *testing.B) { idleFleet(b, b.N) }

// BenchmarkMove suspends a match and adds it again, as a drain does.
func BenchmarkMove(b *testing.B) {
	f := idleFleet(b, 10_000)
	l := f.Loops()[0]
	for b.Loop() {
		state, err := l.Suspend(b.Context())
		simtest.Must(b, err)
		l, err = f.Add(fleet.LoopConfig{Resume: state, Tick: func(fleet.Tick) error { return nil }})
		simtest.Must(b, err)
	}
}

func BenchmarkCostliest(b *testing.B) {
	f := idleFleet(b, 0)
	for i := range 100_000 {
		_, err := f.Add(fleet.LoopConfig{Cost: time.Duration(1 + i*7919%10_000), Tick: func(fleet.Tick) error { return nil }})
		simtest.Must(b, err)
	}
	for b.Loop() {
		f.Costliest(10)
	}
}
