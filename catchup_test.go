package takt_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestCatchUpLimitKeepsUpWithUnevenFrames(t *testing.T) {
	for _, refreshes := range [][]int64{{1, 2}, {2, 1}, {1, 1, 2}, {1, 3}, {1, 1, 1, 5}, {1, 2, 1, 4}, {1, 1, 1, 1, 1, 1, 1, 8}} {
		for _, speed := range []float64{1.05, 1.25, 2} {
			stepper := started(t, takt.Config{MaxCatchUp: speed})
			var frame takt.Frame
			for i, k := 0, int64(0); k < 3600; i++ {
				k += refreshes[i%len(refreshes)]
				frame = stepper.Advance(takt.Hz(60).Duration(k))
			}
			what := fmt.Sprint(refreshes, " at ", speed)
			simtest.Equal(t, what+": dropped", stepper.Ledger().DroppedTicks, 0)
			simtest.Equal(t, what+": ticks run or owed", frame.LastTick+frame.OwedTicks, 3600)
			if slices.Max(refreshes) < 8 || speed < 2 { // at 2, each long frame is made up before the next
				simtest.Equal(t, what+": ticks", frame.LastTick, 3600)
			}
		}
	}
}

func TestCatchUpLimitKeepsUpWithRandomFrames(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		stepper := started(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(144), MaxCatchUp: 1.1})
		for now := time.Duration(0); now < time.Minute; {
			now += 3*ms + time.Duration(random.Int64N(int64(60*ms)))
			if frame := stepper.Advance(now); frame.DroppedTicks > 0 || now > 5*time.Second && frame.OwedTicks > 7 {
				t.Fatalf("seed %d: %+v", seed, frame)
			}
		}
	}
}

func TestASecondStallIsMadeUpAtTheLimitToo(t *testing.T) {
	for _, stall := range []time.Duration{200 * ms, 2 * time.Second} {
		rig := simtest.New(t, takt.Config{MaxBacklog: 5 * time.Second, MaxCatchUp: 1.25}, clock.SimConfig{})
		rig.Sim.Stall(time.Second, stall)
		rig.Sim.Stall(1100*ms+stall, stall)
		for _, frame := range rig.Play(30 * time.Second) {
			simtest.Equal(t, "ticks in a frame", frame.TickCount, 1)
		}
	}
}

func TestLimitedQueueKeepsUpWithSlowFrames(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(10), Policy: takt.Queue, MaxCatchUp: 1.25}, clock.SimConfig{})
	last := simtest.Last(rig.Play(10 * time.Second))
	simtest.Equal(t, "ticks run or owed", last.LastTick+last.OwedTicks, 600)
}
