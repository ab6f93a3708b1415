package fleet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
)

// crowd is matches whose lateness is kept from a time on.
type crowd struct {
	loops []*fleet.Loop
	late  []time.Duration
}

func (r *rig) addCrowd(n int, cfg fleet.LoopConfig, cost, from time.Duration) *crowd {
	c := new(crowd)
	cfg.Tick = func(tick fleet.Tick) error {
		if now := r.sim.Now(); now >= from {
			c.late = append(c.late, now-tick.Due)
		}
		r.sim.Advance(cost)
		return nil
	}
	for range n {
		loop, err := r.Add(cfg)
		simtest.Must(r.t, err)
		c.loops = append(c.loops, loop)
	}
	return c
}

func (c *crowd) lateness(p float64) time.Duration {
	slices.Sort(c.late)
	return measure.Percentile(c.late, p)
}

func (c *crowd) dropped() (sum int64) {
	for _, loop := range c.loops {
		sum += loop.Stats().DroppedTicks
	}
	return sum
}

// shares returns the least and the most that one of them has had of its ticks.
func (c *crowd) shares() (least, most float64) {
	least = 1
	for _, loop := range c.loops {
		share := loop.Ledger().Simulated.Seconds() / loop.Ledger().Elapsed.Seconds()
		least, most = min(least, share), max(most, share)
	}
	return least, most
}

func TestHealthyMatchesLoseNothingBesideBadOnes(t *testing.T) {
	for _, c := range simtest.Sweep([]struct {
		healthy, hz int
		cost        time.Duration
		bad         int
		badCost     time.Duration
	}{
		{200, 60, 50 * us, 1, 10 * ms}, {266, 60, 50 * us, 8, 10 * ms}, {266, 60, 50 * us, 64, 10 * ms}, {266, 60, 50 * us, 500, 3 * ms},
		{1000, 30, 20 * us, 8, 15 * ms}, {3, 60, 50 * us, 3, 10 * ms}, {40, 128, 150 * us, 5, 30 * ms}, {200, 60, 50 * us, 100, 600 * us},
	}...) {
		r, cfg := simulate(t, clock.SimConfig{}), fleet.LoopConfig{TickRate: takt.Hz(c.hz)}
		healthy := r.addCrowd(c.healthy, cfg, c.cost, 2*time.Second) // nothing can tell a bad match before its first tick
		var bad *crowd
		r.sim.At(time.Second, func() { cfg.Name = "bad"; bad = r.addCrowd(c.bad, cfg, c.badCost, 0) })
		stats, what := r.runFor(30*time.Second), fmt.Sprintf("%+v: ", c)

		simtest.Equal(t, what+"dropped", healthy.dropped(), 0)
		simtest.Near(t, what+"p99", healthy.lateness(0.99), 0, c.badCost+2*ms)
		simtest.Near(t, what+"the worker's use", stats.Busy.Seconds()-float64(c.healthy*c.hz)*c.cost.Seconds(), 29, 0.1)
		least, most := bad.shares()
		simtest.Equal(t, what+"the bad ones share what is left", least > 0 && most < 2*least, true)
		simtest.Equal(t, what+"some are reported", stats.Incidents[fleet.Costly] > 0, true)
		for _, incident := range r.incidents {
			simtest.Equal(t, what+"who is reported", incident.Loop.Name(), "bad")
		}
	}
}

func TestACostlyMatchIsNamedWithItsTickAndLength(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.addCrowd(200, fleet.LoopConfig{}, 50*us, 0)
	r.addCrowd(1, fleet.LoopConfig{Name: "bad"}, 10*ms, 0)
	r.runFor(5 * time.Second)
	simtest.Equal(t, "incidents", len(r.incidents), 1)
	got := r.incidents[0]
	simtest.Equal(t, "incident", fmt.Sprint(got.Kind, " ", got.Loop.Name(), " ", got.Took, " ", got.Tick > 0), "costly bad 10ms true")
	simtest.Equal(t, got.Err.Error(), strings.Contains(got.Err.Error(), "took 10ms, and there is not time for all"), true)
}

func TestACostlyMatchIsNamedByACostlyTickAndNotACheapOne(t *testing.T) {
	const costly = 18 * ms
	for _, costs := range simtest.Sweep([][]time.Duration{{costly, us}, {costly, costly, us}, {costly, us, us}, {costly, us, us, us, us}}...) {
		r := simulate(t, clock.SimConfig{})
		r.addCrowd(56, fleet.LoopConfig{}, 250*us, 0)
		ticks := 0
		_, err := r.Add(fleet.LoopConfig{Tick: func(fleet.Tick) error {
			ticks++
			r.sim.Advance(costs[ticks%len(costs)])
			return nil
		}})
		simtest.Must(t, err)
		r.runFor(time.Minute)
		simtest.Equal(t, fmt.Sprint(costs, " is reported"), len(r.incidents) > 0, true)
		for _, incident := range r.incidents {
			simtest.Equal(t, fmt.Sprint(costs, ": the tick that is reported"), incident.Took, costly)
		}
	}
}

func TestAMatchThatIsCostlyOnlyInSomeTicksHarmsNoOther(t *testing.T) {
	for _, every := range simtest.Sweep(5, 2, 4, 6, 10, 20, 30) {
		r := simulate(t, clock.SimConfig{})
		healthy, ticks := r.addCrowd(100, fleet.LoopConfig{}, 133*us, 0), 0
		r.add(fleet.LoopConfig{Tick: func(fleet.Tick) error {
			if ticks++; ticks%every == 0 {
				r.sim.Advance(time.Duration(every) * 5 * ms)
			}
			return nil
		}})
		var atFirst int64
		r.sim.At(5*time.Second, func() { atFirst = healthy.dropped() })
		r.runFor(20 * time.Second)
		simtest.Equal(t, fmt.Sprint("dropped beside one costly tick in ", every), healthy.dropped()-atFirst, 0)
	}
}

func TestAMatchWithinItsReserveIsNotCostly(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	large := r.addCrowd(1, fleet.LoopConfig{Reserve: 5 * ms}, 5*ms, 0)
	r.addCrowd(8, fleet.LoopConfig{}, 5*ms, 0)
	r.runFor(20 * time.Second)
	simtest.Equal(t, "dropped", large.dropped(), 0)
	for _, incident := range r.incidents {
		simtest.Equal(t, "it is reported", incident.Loop == large.loops[0], false)
	}
}

func TestCostlyMatchesNeverGetNothing(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.addCrowd(500, fleet.LoopConfig{Reserve: 50 * us}, 50*us, 0)
	bad := r.addCrowd(1, fleet.LoopConfig{}, 10*ms, 3*time.Second)
	r.runFor(20 * time.Second)
	simtest.Near(t, "its ticks in a sixteenth of 17 s", len(bad.late), 106, 2)
}

func TestMatchesAreNotBadBesideACrowdOfLobbies(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.addCrowd(1000, fleet.LoopConfig{}, us, 0)
	matches := r.addCrowd(50, fleet.LoopConfig{}, 200*us, 0)
	r.addCrowd(4, fleet.LoopConfig{}, 10*ms, 0)
	r.runFor(4 * time.Second)
	simtest.Equal(t, "dropped", matches.dropped(), 0)
}

func TestAMatchThatRecoversIsNoLongerCostly(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.addCrowd(200, fleet.LoopConfig{}, 50*us, 0)
	r.addCrowd(4, fleet.LoopConfig{}, 10*ms, 0)
	m := r.add(fleet.LoopConfig{Tick: func(fleet.Tick) error {
		r.sim.Advance(map[bool]time.Duration{true: 10 * ms, false: 50 * us}[r.sim.Now() < 5*time.Second])
		return nil
	}})
	var dropped int64
	var waited time.Duration
	r.sim.At(3*time.Second, func() { simtest.Must(t, m.Post(func() { waited = r.sim.Now() - 3*time.Second })) })
	r.sim.At(6*time.Second, func() { dropped = m.Stats().DroppedTicks })
	r.runFor(10 * time.Second)
	simtest.Near(t, "a call's wait while it is costly", waited, 10*ms, 10*ms)
	simtest.Equal(t, "it had dropped some", dropped > 0, true)
	simtest.Equal(t, "dropped since", m.Stats().DroppedTicks-dropped, 0)
}

func TestAStallBesideABadMatchIsSoonOver(t *testing.T) {
	for _, badCost := range simtest.Sweep(30*ms, 10*ms, 100*ms) {
		for _, at := range simtest.Sweep(5011*ms, 5*time.Second, 5023*ms) {
			r := simulate(t, clock.SimConfig{})
			healthy := r.addCrowd(160, fleet.LoopConfig{}, 50*us, 0)
			r.addCrowd(1, fleet.LoopConfig{}, badCost, 0)
			r.sim.Stall(at, time.Second)
			var soonAfter int64
			r.sim.At(at+2*time.Second, func() { soonAfter = healthy.dropped() })
			r.runFor(15 * time.Second)
			simtest.Equal(t, fmt.Sprint("dropped later, beside ticks of ", badCost), healthy.dropped()-soonAfter, 0)
		}
	}
}

func TestManyMatchesWithRareSpikesHarmNoOther(t *testing.T) {
	for _, apart := range simtest.Sweep[int64](0, 1, 6) { // with 0, even their first spikes come together
		r := simulate(t, clock.SimConfig{})
		healthy := r.addCrowd(160, fleet.LoopConfig{}, 50*us, 0)
		for i := range int64(16) {
			r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
				if (tick.Index+i*apart)%100 == 0 {
					r.sim.Advance(80 * ms)
				}
				return nil
			}})
		}
		r.runFor(20 * time.Second)
		simtest.Equal(t, fmt.Sprint("dropped, with spikes ", apart, " ticks apart"), healthy.dropped(), 0)
	}
}
