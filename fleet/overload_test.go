package fleet_test

import (
	"fmt"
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
				if gap := (*times)[i] - (*times)[i-1]; gap > rate.Interval()+40*ms || gap < rate.Interval()/4 {
					t.Fatalf("among %v Hz, a loop at %v had a gap of %v at %v", rates, rate, gap, (*times)[i])
				}
			}
		}
	}
}

func TestMatchesOfLikeCostShareTheTimeEvenly(t *testing.T) {
	const run, cost = time.Minute, 500 * us
	for _, backlog := range []time.Duration{0, takt.NoBacklogLimit, ms} {
		r, starts := simulate(t, clock.SimConfig{}), map[*[]time.Duration]int{}
		for _, hz := range []int{2, 5, 64, 128, 1000} {
			for range 20 {
				starts[r.timed(fleet.LoopConfig{TickRate: takt.Hz(hz), MaxBacklog: backlog}, float64(hz)*cost.Seconds())] = hz
			}
		}
		r.runFor(run)
		// Of 2,000 ticks a second, the slow matches get the 140 that they ask for. The other 60 matches share the rest.
		for times, hz := range starts {
			got := float64(len(*times)) / run.Seconds()
			simtest.Near(t, fmt.Sprint("ticks a second at ", hz, " Hz with a backlog of ", backlog), got, min(float64(hz), 31), 0.2)
		}
	}
}

func TestALoopAddedUnderOverloadGetsItsShare(t *testing.T) {
	r, cfg := simulate(t, clock.SimConfig{}), fleet.LoopConfig{TickRate: takt.Hz(50)}
	for range 40 {
		r.timed(cfg, 0.05)
	}
	var added *[]time.Duration
	cfg.Tick = r.costing(ms)
	paused, asleep := r.add(cfg), r.add(cfg)
	paused.Pause()
	asleep.SleepUntil(1500)
	r.sim.At(30*time.Second, func() { added = r.timed(cfg, 0.05); paused.Resume() })
	r.runFor(40 * time.Second)
	for _, ticks := range []int{len(*added), len(paused.ticks), len(asleep.ticks)} {
		simtest.Near(t, "a newcomer's ticks, of 10,000 among 43 matches", ticks, 240, 5)
	}
}

func TestAFastLoopCatchesUpThoughWakesAreBatched(t *testing.T) {
	r := simulate(t, clock.SimConfig{Oversleep: []time.Duration{100 * us}})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(5000)})
	r.sim.Stall(100*ms, 100*ms)
	r.runFor(time.Second)
	simtest.Equal(t, "ticks, to the nearest ten", (len(m.ticks)+5)/10*10, 5000)
}

func TestALoopThatCatchesUpHoldsUpNoOther(t *testing.T) {
	r, rate := simulate(t, clock.SimConfig{}), takt.Hz(100)
	debtor := r.add(fleet.LoopConfig{TickRate: rate, MaxBacklog: takt.NoBacklogLimit, Tick: r.costing(ms)})
	r.sim.Stall(15*ms, 4990*ms)
	var rest []*match
	r.sim.At(5010*ms, func() { rest = r.addMany(20, fleet.LoopConfig{TickRate: rate}) })
	r.runFor(6005 * ms)
	expectUnharmed(t, rest, rate, 990*ms, 2*ms+batching)
	simtest.Equal(t, "the debtor's ticks", fmt.Sprint(len(debtor.ticks)), "600")
}
