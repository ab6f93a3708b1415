package fleet_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestTheCostliestMatchesAreListed(t *testing.T) {
	r, rate := simulate(t, clock.SimConfig{}), takt.Hz(50)
	r.addMany(100, fleet.LoopConfig{Name: "light", TickRate: rate, Tick: r.costing(20 * us)})
	r.add(fleet.LoopConfig{Name: "heavy", TickRate: rate, Tick: r.costing(14 * ms)})
	r.add(fleet.LoopConfig{Name: "fast", TickRate: takt.Hz(1000), MaxBacklog: ms, Tick: r.costing(10 * us)})
	r.add(fleet.LoopConfig{Name: "reserved", TickRate: rate, Reserve: 15 * ms})
	r.add(fleet.LoopConfig{Name: "asleep", TickRate: rate, Cost: 19 * ms}).SleepUntil(math.MaxInt64)
	var top []fleet.LoopStats
	r.sim.At(time.Second, func() {
		top = r.Costliest(3)
		simtest.Equal(t, "all, and none", [...]int{len(r.Costliest(1000)), len(r.Costliest(-1))}, [...]int{104, 0})
	})
	r.runFor(2 * time.Second)

	var got []string
	for _, s := range top {
		got = append(got, fmt.Sprintf("%s %v %.3f %t", s.Loop.Name(), s.Cost, s.Load, s.DroppedTicks > 0))
	}
	simtest.Equal(t, "name, cost, load and drops", strings.Join(got, "; "), "heavy 14ms 0.700 false; fast 10µs 0.010 true; light 20µs 0.001 false")
}

func TestALoopKnowsHowLateItIs(t *testing.T) {
	r := simulate(t, clock.SimConfig{Oversleep: []time.Duration{3 * ms}})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(10)})
	r.runFor(time.Second)
	simtest.Equal(t, "lateness", m.Stats().Lateness, 3*ms)
}

func TestProfileLabelsNameTheLoopInTicksAndCalls(t *testing.T) {
	for _, labelled := range []bool{true, false} {
		r := newRig(t, fleet.Config{Clock: clock.NewSim(clock.SimConfig{}), ProfileLabels: labelled})
		var seen []bool
		look := func(name string) {
			var profile bytes.Buffer
			_ = pprof.Lookup("goroutine").WriteTo(&profile, 1)
			seen = append(seen, strings.Contains(profile.String(), `{"loop":"`+name+`"}`))
		}
		for _, name := range []string{"duel", "siege"} {
			m := r.add(fleet.LoopConfig{Name: name, Tick: func(fleet.Tick) error { look(name); return takt.ErrStop }})
			_ = m.Post(func() { look(name) })
		}
		simtest.Equal(t, "Run", r.Run(t.Context()), nil)
		simtest.Equal(t, "labels seen", fmt.Sprint(seen), fmt.Sprint([]bool{labelled, labelled, labelled, labelled}))
	}
}

func TestTheCostliestOfManyAreListedInOrder(t *testing.T) {
	const loops = 2000
	r := simulate(t, clock.SimConfig{})
	for i := range loops {
		r.add(fleet.LoopConfig{Cost: time.Duration(1 + i*7919%loops)})
	}
	for _, n := range []int{1, 10, 300, loops} {
		top := r.Costliest(n)
		simtest.Equal(t, "how many", len(top), n)
		for place, s := range top {
			simtest.Equal(t, "the cost", s.Cost, time.Duration(loops-place))
		}
	}
}
