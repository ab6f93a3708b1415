package fleet_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

// timed adds a loop that has the given share of the load, and keeps when each tick began.
func (r *rig) timed(cfg fleet.LoopConfig, load float64) *[]time.Duration {
	starts, cost := new([]time.Duration), time.Duration(load*float64(cfg.TickRate.Interval()))
	cfg.Tick = func(fleet.Tick) error {
		*starts = append(*starts, r.Now())
		r.sim.Advance(cost)
		return nil
	}
	if _, err := r.Add(cfg); err != nil {
		r.t.Fatal(err)
	}
	return starts
}

func TestSlightOverloadFreezesNoMatch(t *testing.T) {
	for _, rates := range simtest.Sweep([]int{10, 30, 60}, []int{64}, []int{20, 64, 128}) {
		r, starts := simulate(t, clock.SimConfig{}), map[*[]time.Duration]takt.Rate{}
		for i := range 100 {
			rate := takt.Hz(rates[i%len(rates)])
			starts[r.timed(fleet.LoopConfig{TickRate: rate}, 0.0102)] = rate
		}
		if r.runFor(30*time.Second).DroppedTicks == 0 {
			t.Error("the run was too short to fill the backlogs")
		}
		for times, rate := range starts {
			for i := 1; i < len(*times); i++ {
				if gap := (*times)[i] - (*times)[i-1]; gap > rate.Duration(2) || gap < rate.Interval()/2 {
					t.Fatalf("among %v Hz, a loop at %v had a gap of %v at %v", rates, rate, gap, (*times)[i])
				}
			}
		}
	}
}

func TestEveryRateGetsTheSameShare(t *testing.T) {
	const run = time.Minute
	for name, cfg := range map[string]fleet.LoopConfig{
		"by default":        {},
		"with MaxCatchUp":   {MaxCatchUp: 1.25},
		"with no limit":     {MaxBacklog: takt.NoBacklogLimit},
		"with one tick":     {MaxBacklog: ms},
		"at one to a frame": {Policy: takt.OnePerFrame},
	} {
		for _, rates := range simtest.Sweep([]int{1, 2}, []int{1, 2, 5, 20, 64, 128, 1000}) {
			for _, load := range simtest.Sweep(1.2, 2) {
				r, starts := simulate(t, clock.SimConfig{}), map[*[]time.Duration]int{}
				for _, hz := range rates {
					loops := max(400/hz, 2) // so that no tick is long
					for range loops {
						cfg.TickRate = takt.Hz(hz)
						starts[r.timed(cfg, load/float64(len(rates)*loops))] = hz
					}
				}
				r.runFor(run)
				var shares []float64
				for times, hz := range starts {
					shares = append(shares, float64(len(*times))/float64(hz)/run.Seconds())
				}
				if least, most := slices.Min(shares), slices.Max(shares); most-least > 0.04 {
					t.Errorf("%s, at %v Hz and a load of %v: shares are from %.3f to %.3f", name, rates, load, least, most)
				}
			}
		}
	}
}

func TestALoopAddedUnderOverloadGetsItsShare(t *testing.T) {
	r, cfg := simulate(t, clock.SimConfig{}), fleet.LoopConfig{TickRate: takt.Hz(50)}
	for range 40 {
		r.timed(cfg, 0.05)
	}
	var added *[]time.Duration
	paused, asleep := r.add(cfg), r.add(cfg)
	paused.Pause()
	asleep.SleepUntil(1500)
	r.sim.At(30*time.Second, func() { added = r.timed(cfg, 0); paused.Resume() })
	r.runFor(32 * time.Second)
	for _, ticks := range []int{len(*added), len(paused.ticks), len(asleep.ticks)} {
		if ticks < 49 || ticks > 51 {
			t.Errorf("a newcomer had %d ticks; want half of 100", ticks)
		}
	}
}

func TestMaxCatchUpIsKeptAfterOverload(t *testing.T) {
	r, rate := simulate(t, clock.SimConfig{}), takt.Hz(64)
	starts := r.timed(fleet.LoopConfig{TickRate: rate, MaxCatchUp: 1.25}, 0)
	for _, hog := range r.addMany(100, fleet.LoopConfig{TickRate: rate, Tick: r.costing(190 * us)}) {
		r.sim.At(5*time.Second, hog.Stop)
	}
	r.runFor(8 * time.Second)
	const window = 8
	for i := window; i < len(*starts); i++ {
		if span := (*starts)[i] - (*starts)[i-window]; span < rate.Duration(window)*4/5-ms {
			t.Fatalf("%d ticks took %v, at %v", window, span, (*starts)[i])
		}
	}
	last := (*starts)[len(*starts)-2:]
	simtest.Equal(t, "the last gap, once it has caught up", last[1]-last[0], rate.Interval())
}

func TestAFastLoopWithMaxCatchUpCatchesUpThoughWakesAreBatched(t *testing.T) {
	r := simulate(t, clock.SimConfig{Oversleep: []time.Duration{100 * us}})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(5000), MaxCatchUp: 1.25})
	r.sim.Stall(100*ms, 100*ms)
	r.runFor(time.Second)
	simtest.Equal(t, "ticks, to the nearest ten", (len(m.ticks)+5)/10*10, 5000)
}

func TestALoopThatCatchesUpHoldsUpNoOther(t *testing.T) {
	r, rate := simulate(t, clock.SimConfig{}), takt.Hz(100)
	debtor := r.add(fleet.LoopConfig{TickRate: rate, MaxBacklog: takt.NoBacklogLimit, Tick: r.costing(ms)})
	r.sim.Stall(ms, 5*time.Second)
	var rest []*match
	r.sim.At(5010*ms, func() { rest = r.addMany(20, fleet.LoopConfig{TickRate: rate}) })
	r.runFor(6005 * ms)
	expectUnharmed(t, rest, rate, 990*ms, 2*ms+batching)
	simtest.Equal(t, "the debtor's ticks", fmt.Sprint(len(debtor.ticks)), "600")
}
