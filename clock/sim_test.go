package clock_test

import (
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// oversleeps returns how late each of n sleeps of a second ends.
func oversleeps(cfg clock.SimConfig, n int) (late []time.Duration) {
	sim := clock.NewSim(cfg)
	for range n {
		deadline := sim.Now() + time.Second
		sim.Sleep(deadline)
		late = append(late, sim.Now()-deadline)
	}
	return late
}

func TestSimOversleepsInTurn(t *testing.T) {
	got := oversleeps(clock.SimConfig{Oversleep: []time.Duration{ms, 3 * ms}}, 3)
	simtest.Equal(t, "oversleeps", [3]time.Duration(got), [3]time.Duration{ms, 3 * ms, ms})
}

func TestSimJitterFollowsItsSeed(t *testing.T) {
	seeded := func(seed uint64) []time.Duration { return oversleeps(clock.SimConfig{Jitter: ms, Seed: seed}, 100) }
	simtest.Equal(t, "same seed, same times", slices.Equal(seeded(1), seeded(1)), true)
	simtest.Equal(t, "another seed, same times", slices.Equal(seeded(1), seeded(2)), false)
	simtest.Near(t, "worst", slices.Max(seeded(1)), 950*time.Microsecond, 50*time.Microsecond)
}

func TestSimReadsInCoarseSteps(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{Resolution: 10 * ms, Start: -20 * ms})
	sim.Advance(9 * ms)
	simtest.Equal(t, "within a step", sim.Now(), -20*ms)
	simtest.Equal(t, "after a spin", sim.Spin(ms), 10*ms)
}

func TestSimStallAddsToWorkAndOverlapsASleep(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	sim.Stall(5*ms, 100*ms)
	sim.Stall(120*ms, 10*ms)
	sim.Advance(10 * ms)
	simtest.Equal(t, "after work", sim.Now(), 110*ms)
	sim.Sleep(150 * ms)
	simtest.Equal(t, "after a sleep", sim.Now(), 150*ms)
}

func TestSimSuspendAndJump(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	var seen time.Duration
	sim.Suspend(5*ms, time.Hour)
	sim.At(time.Minute, func() { seen = sim.Now() })
	sim.Jump(time.Hour+8*ms, -time.Second)
	sim.Advance(10 * ms)
	simtest.Equal(t, "an event during the suspend saw", seen, 5*ms)
	simtest.Equal(t, "reading", sim.Now(), 10*ms-time.Second)
}

func TestSimSleepLastsThroughASuspend(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	sim.Suspend(5*ms, time.Hour)
	simtest.Equal(t, "slept", sim.Sleep(10*ms), true)
	simtest.Equal(t, "reading", sim.Now(), 10*ms)
}

func TestSimWake(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	sim.At(5*ms, sim.Wake)
	simtest.Equal(t, "slept", sim.Sleep(time.Second), false)
	simtest.Equal(t, "woken at", sim.Now(), 5*ms)
	sim.Wake()
	simtest.Equal(t, "slept after an early Wake", sim.Sleep(time.Second), false)
	simtest.Equal(t, "slept the time after", sim.Sleep(time.Second), true)
}
