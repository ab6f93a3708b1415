package pace_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestFastForwardKeepsTheLeastFrameRate(t *testing.T) {
	run := func(least takt.Rate, tickCost time.Duration) (longest time.Duration, ledger takt.Ledger) {
		ledger = simtest.PlayEach(t, takt.Config{MinFrameRate: least}, 20*time.Second, func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
			if f.Index == 10 {
				simtest.Must(t, loop.SetScale(8))
			}
			for range f.Ticks() {
				sim.Advance(tickCost)
			}
			sim.Advance(ms)
			longest = max(longest, f.Delta)
		})
		return longest, ledger
	}
	_, free := run(takt.Rate{}, 4*ms)
	longest, held := run(takt.Hz(30), 4*ms)
	simtest.Equal(t, "the longest frame", longest, 33*ms)
	if kept := held.Simulated.Seconds() / held.Elapsed.Seconds() / (free.Simulated.Seconds() / free.Elapsed.Seconds()); kept < 0.95 || held.DroppedTicks == 0 {
		t.Errorf("it kept %.3f of its speed, and dropped %d ticks", kept, held.DroppedTicks)
	}
	_, light := run(takt.Hz(30), ms)
	simtest.Equal(t, "dropped by a game that can keep up", light.DroppedTicks, 0)
}

func TestOneSlowTickDropsNothingAtALeastFrameRate(t *testing.T) {
	ledger := simtest.PlayEach(t, takt.Config{MinFrameRate: takt.Hz(30)}, time.Second, func(_ *takt.Loop, sim *clock.Sim, f takt.Frame) {
		for tick := range f.Ticks() {
			sim.Advance(ms)
			if tick.Index == 20 {
				sim.Advance(200 * ms)
			}
		}
	})
	simtest.Equal(t, "dropped", ledger.DroppedTicks, 0)
}

func TestFramesThatAreSlowByChoiceDropNothingAtALeastFrameRate(t *testing.T) {
	for name, c := range map[string]struct {
		cfg        takt.Config
		losesFocus bool
	}{
		"lost focus":             {takt.Config{}, true},
		"lost focus, at 1 Hz":    {takt.Config{Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(1)}}, true},
		"lost focus, uncapped":   {takt.Config{Pacing: takt.PaceUncapped}, true},
		"a low frame rate":       {takt.Config{FrameRate: takt.Hz(11)}, false},
		"a server, with batches": {takt.Config{FrameRate: takt.Hz(10), Pacing: takt.PaceServer}, false},
	} {
		for _, cost := range []time.Duration{8 * ms, 13 * ms} {
			c.cfg.MinFrameRate = takt.Hz(30)
			rig := simtest.New(t, c.cfg, clock.SimConfig{})
			rig.Update, rig.Draw = cost, ms
			rig.OnFrame = func(f takt.Frame) { rig.SetFocused(!c.losesFocus || f.UITime/(3*time.Second)%2 == 0) }
			rig.Play(15 * time.Second)
			simtest.Equal(t, fmt.Sprint(name, ", ticks of ", cost, ": dropped"), rig.Ledger().DroppedTicks, 0)
		}
	}
}
