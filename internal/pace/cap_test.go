package pace_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

// playCapped returns the share of frames that were not held for the usual number of refreshes.
func playCapped(t *testing.T, cfg takt.Config, rate takt.Rate, depth int, seed uint64) (uneven float64, frames []simtest.Played) {
	cfg.Pacing = takt.PaceHost
	rig := simtest.New(t, cfg, clock.SimConfig{Jitter: 100 * us, Seed: seed})
	display := simdisplay.New(rig.Sim, rate, time.Duration(seed)*1700*us%rate.Interval())
	display.Depth = depth
	work, usual := simtest.Noise(seed, ms), math.Round(rate.Hz()/cfg.FrameRate.Hz())
	var last time.Duration
	rig.OnFrame = func(takt.Frame) { rig.Draw = 3*ms + work() }
	rig.Present = func() {
		shown, index := display.Present(), rig.Latest().Index
		if depth > 1 { // the swap does not wait, so only a report can show the refreshes
			rig.Sim.At(shown, func() { rig.Presented(index, shown) })
		}
		if held := math.Round(float64(shown-last) / float64(rate.Interval())); held != usual {
			uneven++
		}
		last = shown
	}
	frames = rig.Play(2 * time.Minute)
	return uneven / float64(len(frames)), frames
}

func TestACapThatIsAWholeFractionOfTheDisplayIsEven(t *testing.T) {
	for seed, c := range []struct {
		cap     int
		display takt.Rate
	}{
		{60, takt.Ratio(11988, 100)}, {60, takt.Ratio(12002, 100)}, {60, takt.Hz(120)}, {30, takt.Ratio(60000, 1001)},
		{72, takt.Ratio(14398, 100)}, {48, takt.Ratio(14405, 100)}, {55, takt.Ratio(16483, 100)}, {60, takt.Ratio(23976, 100)},
	} {
		for depth := 1; depth <= 2; depth++ {
			uneven, frames := playCapped(t, takt.Config{FrameRate: takt.Hz(c.cap), LowLatency: seed%2 == 0}, c.display, depth, uint64(seed))
			what := fmt.Sprintf("%d on %v at depth %d: ", c.cap, c.display, depth)
			simtest.Near(t, what+"uneven", uneven, 0, 0.01)
			simtest.Near(t, what+"frames a second", float64(len(frames))/120, float64(c.cap), 0.003*float64(c.cap))
		}
	}
}

func TestACapThatIsNoWholeFractionKeepsItsRate(t *testing.T) {
	for limit, hz := range map[int]int{60: 144, 24: 60, 15: 50, 120: 165, 50: 60, 59: 60, 100: 240} {
		_, frames := playCapped(t, takt.Config{FrameRate: takt.Hz(limit)}, takt.Hz(hz), 1, 1)
		simtest.Near(t, fmt.Sprint("frames at ", limit, " on ", hz), len(frames), 120*limit, 120*limit/300)
	}
}
