package fleet_test

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestEachLoopKeepsItsOwnRate(t *testing.T) {
	r := simulate(t, clock.SimConfig{Start: -time.Hour})
	byRate := map[takt.Rate][]*match{}
	for _, rate := range []takt.Rate{takt.Hz(1), takt.Hz(20), takt.Ratio(60000, 1001), takt.Hz(128)} {
		byRate[rate] = r.addMany(50, fleet.LoopConfig{TickRate: rate})
	}
	r.sim.Advance(time.Minute) // nothing is owed for the time before Run
	r.runFor(time.Minute + 5*time.Second)
	for rate, matches := range byRate {
		expectUnharmed(t, matches, rate, 5*time.Second, batching)
	}
}

func TestTenThousandLoopsLoseNoTick(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	matches := r.addMany(10_000, fleet.LoopConfig{TickRate: takt.Hz(64), Tick: r.costing(us)})
	r.runFor(100 * ms)
	expectUnharmed(t, matches, takt.Hz(64), 100*ms, 2*batching)
}

func TestTheDefaultRateIsTheSteppers(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{SavedTick: takt.Tick{Index: 600}, Tick: r.costing(ms)})
	stats := r.runFor(time.Second + 5*ms)
	simtest.Equal(t, "last tick", m.ticks[len(m.ticks)-1].Tick, takt.Tick{Index: 660, Time: 11 * time.Second, Delta: takt.Hz(60).Interval()})
	simtest.Near(t, "load", stats.Load, 0.06, 0.005)
}

// expectSpread checks that the matches' last ticks crowd no tenth of an interval.
func expectSpread(t *testing.T, matches []*match, interval time.Duration, slack int) {
	t.Helper()
	var tenths [10]int
	for _, m := range matches {
		tenths[m.ticks[len(m.ticks)-1].Due%interval*10/interval]++
	}
	if slices.Max(tenths[:]) > len(matches)/10+slack {
		t.Errorf("loops in each tenth of the interval: %v", tenths)
	}
}

func TestPhasesAreSpreadAndStaySo(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	rate := fleet.LoopConfig{TickRate: takt.Hz(10)}
	plain, resumed, faster := r.addMany(1000, rate), r.addMany(1000, rate), r.addMany(1000, rate)
	for i := range 1000 {
		r.sim.At(150*ms, resumed[i].Pause)
		r.sim.At(433*ms, resumed[i].Resume)
		r.sim.At(600*ms, func() { _ = faster[i].SetTickRate(takt.Hz(100)) })
	}
	r.runFor(700 * ms)
	expectSpread(t, plain, 100*ms, 2)
	expectSpread(t, resumed, 100*ms, 2)
	expectSpread(t, faster, 10*ms, 15)
}

// watchedClock counts a clock's sleeps, and fails the test if it is spun.
type watchedClock struct {
	clock.Clock
	t             *testing.T
	reads, sleeps atomic.Int64
}

func (c *watchedClock) Now() time.Duration { c.reads.Add(1); return c.Clock.Now() }

func (c *watchedClock) Sleep(deadline time.Duration) bool {
	c.sleeps.Add(1)
	if deadline-c.Clock.Now() < 200*us {
		c.t.Errorf("slept for %v", deadline-c.Clock.Now())
	}
	return c.Clock.Sleep(deadline)
}

func (c *watchedClock) Spin(time.Duration) time.Duration { c.t.Error("spun"); return 0 }

func TestWakesComeInBatchesAndNotAtAllWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watched := &watchedClock{Clock: clock.NewStandard(), t: t}
		r := newRig(t, fleet.Config{Workers: 4, Clock: watched})
		go r.runFor(3 * time.Hour)
		expectStill := func() {
			time.Sleep(time.Second)
			before := watched.reads.Load() + watched.sleeps.Load()
			time.Sleep(time.Hour)
			simtest.Equal(t, "uses of the clock in an idle hour", watched.reads.Load()+watched.sleeps.Load()-before, 0)
		}
		expectStill()

		matches := r.addMany(1000, fleet.LoopConfig{TickRate: takt.Hz(100)})
		time.Sleep(100 * ms)
		if sleeps, ticks := watched.sleeps.Load(), r.Stats().Ticks; sleeps > 550 || ticks < 9950 {
			t.Errorf("%d ticks took %d sleeps; want 10000 in about 500", ticks, sleeps)
		}
		for _, m := range matches {
			m.Pause()
		}
		expectStill()
		time.Sleep(time.Hour)
	})
}

func TestASimulationRepeatsExactly(t *testing.T) {
	type entry struct {
		index   int64
		due, at time.Duration
	}
	run := func() (log []entry) {
		r := simulate(t, clock.SimConfig{Jitter: ms, Seed: 7})
		r.sim.Stall(300*ms, 400*ms)
		for i := range 40 {
			r.add(fleet.LoopConfig{TickRate: takt.Hz(20 + i), Tick: func(tick fleet.Tick) error {
				log = append(log, entry{tick.Index, tick.Due, r.Now()})
				r.sim.Advance(time.Duration(i) * 10 * us)
				if tick.Index == 9 && i == 5 {
					panic("once")
				}
				return nil
			}})
		}
		r.runFor(2 * time.Second)
		return log
	}
	if first := run(); len(first) < 2000 || !slices.Equal(first, run()) {
		t.Errorf("two runs of %d ticks differ", len(first))
	}
}

func TestTicksDoNotDriftWithLateWakes(t *testing.T) {
	r := simulate(t, clock.SimConfig{Oversleep: []time.Duration{ms}})
	matches := r.addMany(2, fleet.LoopConfig{TickRate: takt.Hz(100)})
	r.runFor(10 * time.Second)
	expectUnharmed(t, matches, takt.Hz(100), 10*time.Second, ms)
}

func TestAClockThatJumpsBackStopsNoLoop(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(100)})
	r.sim.Jump(505*ms, -time.Hour)
	r.runFor(1005 * ms)
	simtest.Equal(t, "ticks, less the one in which the clock jumped", len(m.ticks), 99)
}

func TestEveryDropOfAnOverloadIsCounted(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	var matches []*match
	for _, kind := range []struct{ loops, hz int }{{20, 20}, {16, 100}} { // 40% and 160% of the worker
		for _, cost := range []time.Duration{100 * us, 900 * us} {
			matches = append(matches, r.addMany(kind.loops, fleet.LoopConfig{TickRate: takt.Hz(kind.hz), Tick: r.costing(cost)})...)
		}
	}
	simtest.Near(t, "load", r.runFor(20*time.Second).Load, 2, 0.005)
	stats := r.Stats()

	var ran, dropped int64
	for i, m := range matches {
		ledger := m.Ledger()
		if cheap := i < 20 || i >= 40 && i < 56; cheap == (ledger.DroppedTicks > 0) && (cheap || i >= 56) {
			t.Errorf("match %d has dropped %d ticks; want the costliest to drop, and the cheap not to", i, ledger.DroppedTicks)
		}
		due := int64(ledger.Elapsed / m.ticks[0].Delta)
		simtest.Equal(t, "ticks run, owed and dropped", int64(len(m.ticks))+int64(ledger.Owed/m.ticks[0].Delta)+ledger.DroppedTicks, due)
		ran, dropped = ran+int64(len(m.ticks)), dropped+ledger.DroppedTicks
	}
	simtest.Equal(t, "Stats.Ticks", stats.Ticks, ran)
	simtest.Equal(t, "Stats.DroppedTicks", stats.DroppedTicks, dropped)
}

func TestEachLoopHasItsOwnBacklogAfterAStall(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	add := func(cfg fleet.LoopConfig) *match { cfg.TickRate = takt.Hz(100); return r.add(cfg) }
	usual := add(fleet.LoopConfig{})
	patient := add(fleet.LoopConfig{MaxBacklog: takt.NoBacklogLimit})
	hasty := add(fleet.LoopConfig{MaxBacklog: ms})
	r.sim.Stall(1001*ms, time.Second)
	r.runFor(3001 * ms)

	simtest.Equal(t, "ticks with the default backlog", len(usual.ticks), 225)
	simtest.Equal(t, "its drops", usual.Ledger().DroppedTicks, 75)
	simtest.Equal(t, "ticks with no limit", len(patient.ticks), 300)
	simtest.Equal(t, "ticks with a backlog of one", len(hasty.ticks), 201)
}

func addIdlers(tb testing.TB, f *fleet.Fleet, n int, rate takt.Rate) {
	tb.Helper()
	for range n {
		if _, err := f.Add(fleet.LoopConfig{TickRate: rate, Tick: func(fleet.Tick) error { return nil }}); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestATickAllocatesNothing(t *testing.T) {
	const loops = 10_000
	var warm, later runtime.MemStats
	read := func(stats *runtime.MemStats) { runtime.GC(); runtime.ReadMemStats(stats) }
	r := simulate(t, clock.SimConfig{})
	addIdlers(t, r.Fleet, loops, takt.Hz(64))
	r.sim.At(200*ms, func() { read(&warm) })
	r.sim.At(400*ms, func() { read(&later) })
	r.runFor(400 * ms)

	if allocs := later.Mallocs - warm.Mallocs; allocs > 100 {
		t.Errorf("%d allocations in 128,000 ticks", allocs)
	}
}

// BenchmarkTick is the scheduler's own cost, with no sleeping: 50,000 loops at 20 Hz.
func BenchmarkTick(b *testing.B) {
	r := simulate(b, clock.SimConfig{})
	addIdlers(b, r.Fleet, 50_000, takt.Hz(20))
	ctx, cancel := context.WithCancel(b.Context())
	r.sim.At(time.Duration(b.N)*us, cancel)
	b.ResetTimer()
	_ = r.Run(ctx)
}
