package vsync_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/examples/internal/vsync"
	"github.com/takt/takt/internal/simtest"
)

func TestNoFrameIsRepeatedWhenTheRateIsRounded(t *testing.T) {
	for reported, rate := range map[int]takt.Rate{
		0: takt.Hz(60), 59: takt.Ratio(60000, 1001), 60: takt.Ratio(6005, 100), 143: takt.Ratio(144000, 1001), 240: takt.Ratio(240000, 1001),
	} {
		for queued := range int64(3) { // frames that the driver takes before a swap blocks
			t.Run(fmt.Sprint(reported, " Hz, ", queued, " queued"), func(t *testing.T) {
				r := simtest.New(t, vsync.Config(reported), clock.SimConfig{})
				r.Draw = 2 * time.Millisecond
				var shownAt, repeats int64 // in refreshes
				r.Present = func() {
					now := r.Sim.Now()
					next := max(shownAt, rate.Ticks(now)) + 1
					if now > 2*time.Second {
						repeats += next - shownAt - 1
					}
					shownAt = next
					r.Sim.Advance(max(rate.Duration(max(shownAt-queued, 0))-now, 0))
				}
				r.Play(time.Minute)
				simtest.Equal(t, "repeated frames", repeats, 0)
			})
		}
	}
}

func TestTheLoopDoesNotRaceWithoutVsync(t *testing.T) {
	frames := simtest.New(t, vsync.Config(59), clock.SimConfig{}).Play(10 * time.Second)
	simtest.Near(t, "frames", len(frames), 600, 1)
}
