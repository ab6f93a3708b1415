package engine_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/testkit/simtest"
)

func nextTick(t *testing.T, stepper *takt.Stepper) time.Duration {
	t.Helper()
	at, coming := stepper.NextTick()
	simtest.Equal(t, "a tick is coming", coming, true)
	return at
}

func TestNextTickInARamp(t *testing.T) {
	// The game time in t is from×t + (1 − from)×t²/0.6 s, and a tick is 1/60 s.
	for from, want := range map[float64]time.Duration{0: 100 * ms, 0.01: 97_519_157} {
		stepper := simtest.Started(t, takt.Config{KeepJitter: true})
		simtest.Must(t, stepper.SetScale(from))
		simtest.Must(t, stepper.RampScale("", 1, 300*ms))
		at := nextTick(t, stepper)
		simtest.Near(t, "NextTick", at, want, 10)
		simtest.Equal(t, "ticks just before", (*takt.Stepper)((*engine.Stepper)(stepper).Clone()).Advance(at-1).TickCount, 0)
		simtest.Equal(t, "ticks then", stepper.Advance(at).TickCount, 1)
	}
}

func TestNextTickInTwoRampsIsReachedInAFewWakes(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{KeepJitter: true})
	for _, name := range []string{"a", "b"} {
		simtest.Must(t, stepper.RampScale(name, 0, 0))
		simtest.Must(t, stepper.RampScale(name, 1, 300*ms))
	}
	for wakes := 1; stepper.Advance(nextTick(t, stepper)).TickCount == 0; wakes++ {
		if wakes == 8 {
			t.Fatal("no tick in 8 wakes")
		}
	}
}

func TestNoTickComesAfterARampToZero(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	simtest.Must(t, stepper.RampScale("", 0, 30*ms)) // 15 ms of game time
	_, coming := stepper.NextTick()
	simtest.Equal(t, "a tick is coming", coming, false)
}

func TestNextTickFollowsControlsThatAreWaiting(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Every(time.Minute), MaxCatchUp: 1.25})
	simtest.Must(t, stepper.SetTickRate(takt.Hz(64)))
	simtest.Equal(t, "after a new rate", nextTick(t, stepper), takt.Hz(64).Interval())

	stepper = simtest.Started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.Queue})
	stepper.Advance(50 * ms)
	stepper.Reset()
	simtest.Equal(t, "after a Reset", nextTick(t, stepper), 60*ms)
	simtest.Equal(t, "the preview changed the ledger", stepper.Ledger().Paused, 0)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() { stepper.NextTick() }), 0)
}

func TestSleepingUntilNextTickGetsATickUnderTheLimit(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(20), FrameRate: takt.Hz(144), MaxCatchUp: 1.25})
	for k := range int64(5) {
		frame := stepper.Advance(nextTick(t, stepper))
		simtest.Equal(t, "tick", frame.LastTick, k+1)
		simtest.Equal(t, "stamp", frame.Stamp, takt.Hz(20).Duration(k+1))
	}
}
