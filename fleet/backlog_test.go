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

func TestABacklogThatIsNotShrinkingIsDropped(t *testing.T) {
	for _, hz := range simtest.Sweep(10, 30, 60, 128) {
		for _, load := range []float64{1.02, 1.1, 1.5, 2} {
			r, rate := simulate(t, clock.SimConfig{}), takt.Hz(hz)
			c := r.addCrowd(99, fleet.LoopConfig{TickRate: rate}, time.Duration(load*float64(rate.Interval())/99), 3*time.Second)

			// A client aims each press at the tick after the one that the match has reached.
			var aimedAt int64
			var pressed, waited, presses time.Duration
			m := r.add(fleet.LoopConfig{TickRate: rate, Tick: func(tick fleet.Tick) error {
				if tick.Index == aimedAt {
					waited, presses = waited+r.sim.Now()-pressed, presses+1
				}
				return nil
			}})
			for at := 3 * time.Second; at < 19*time.Second; at += 997 * ms {
				r.sim.At(at, func() { pressed, aimedAt = at, m.Reading().Tick+1 })
			}
			stats, what := r.runFor(20*time.Second), fmt.Sprint(hz, " Hz at ", load, ": ")
			simtest.Near(t, what+"median lateness", c.lateness(0.5), 0, 2*rate.Interval())
			simtest.Near(t, what+"busy", stats.Busy, 20*time.Second, rate.Interval()+20*ms)
			simtest.Near(t, what+"a press's wait", waited/presses, rate.Interval()/2, 2*rate.Interval()+rate.Interval()/2)
			simtest.Equal(t, what+"dropped", r.Stats().DroppedTicks, c.dropped()+m.Stats().DroppedTicks)
			simtest.Equal(t, what+"balance", simtest.Balances(m.Ledger()), true)
		}
	}
}

func TestAStallIsMadeUpHoweverSlowly(t *testing.T) {
	for _, load := range simtest.Sweep(0.95, 0.8, 0.5) {
		r := simulate(t, clock.SimConfig{})
		c := r.addCrowd(100, fleet.LoopConfig{}, time.Duration(load*float64(time.Second)/6000), 0)
		r.sim.Stall(2*time.Second, 200*ms)
		r.sim.Stall(8003*ms, 100*ms)
		r.sim.Stall(8607*ms, 100*ms)
		r.runFor(20 * time.Second)
		simtest.Equal(t, fmt.Sprint("dropped at ", load), c.dropped(), 0)
	}
}

func TestAStallIsMadeUpAgainAfterAnOverload(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	c := r.addCrowd(50, fleet.LoopConfig{}, 200*us, 0)
	for _, hog := range r.addCrowd(50, fleet.LoopConfig{}, 200*us, 0).loops {
		r.sim.At(5*time.Second, hog.Stop)
	}
	var before int64
	r.sim.At(6500*ms, func() { before = c.dropped() })
	r.sim.Stall(7*time.Second, 200*ms)
	r.runFor(10 * time.Second)
	simtest.Equal(t, "dropped in the stall", c.dropped()-before, 0)
}

func TestAMatchKeepsItsOwnMaxBacklog(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	c := r.addCrowd(100, fleet.LoopConfig{MaxBacklog: 500 * ms}, 200*us, 5*time.Second)
	r.runFor(10 * time.Second)
	simtest.Near(t, "median lateness", c.lateness(0.5), 490*ms, 17*ms)
}
