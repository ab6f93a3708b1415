package engine_test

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
			stepper := simtest.Started(t, takt.Config{MaxCatchUp: speed})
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
		stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(144), MaxCatchUp: 1.1})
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

func TestCatchUpLimitOnAStepper(t *testing.T) {
	for _, frames := range []takt.Rate{takt.Hz(10), takt.Hz(20), takt.Hz(144)} {
		stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(20), MaxBacklog: 5 * time.Second, MaxCatchUp: 1.25})
		frame := stepper.Advance(2 * time.Second)
		simtest.Equal(t, "ticks after the stall", frame.TickCount, 1)
		for k := int64(1); frame.OwedTicks > 0; k++ {
			frame = stepper.Advance(2*time.Second + frames.Duration(k))
		}
		simtest.Near(t, fmt.Sprint("level at ", frames), frame.Stamp, 9800*ms, 250*ms)
	}
}

func TestCatchUpLimitSpacesTicks(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceServer} {
		for _, policy := range []takt.Policy{takt.CatchUp, takt.Queue} {
			cfg := takt.Config{TickRate: takt.Hz(20), MaxBacklog: 5 * time.Second, MaxCatchUp: 1.25, Pacing: pacing, Policy: policy}
			rig := simtest.New(t, cfg, clock.SimConfig{})
			rig.Update = 10 * ms
			rig.Sim.Stall(1020*ms, 2030*ms) // 41 fall due: one runs, 40 are owed
			var previous, level time.Duration
			for _, frame := range rig.Play(15 * time.Second) {
				for _, start := range frame.TickStarts {
					if start-previous < 40*ms {
						t.Fatalf("%v %v: ticks at %v and %v", pacing, policy, previous, start)
					}
					previous = start
					if start > time.Duration(frame.LastTick)*50*ms {
						level = start + 40*ms
					}
				}
			}
			simtest.Equal(t, "level after", level-3050*ms, 8*time.Second)
			simtest.Equal(t, "dropped", rig.Ledger().DroppedTicks, 0)
		}
	}
}

func TestCatchUpLimitDoesNothingToAGameThatIsNotBehind(t *testing.T) {
	for _, hz := range [][2]int{{60, 90}, {60, 144}, {60, 75}, {60, 50}, {100, 60}, {30, 144}, {128, 165}, {60, 60}} {
		for _, policy := range []takt.Policy{takt.CatchUp, takt.Queue} {
			cfg := takt.Config{TickRate: takt.Hz(hz[0]), FrameRate: takt.Hz(hz[1]), Policy: policy}
			want := simtest.New(t, cfg, clock.SimConfig{}).Play(5 * time.Second)
			free, jitter := simtest.Started(t, cfg), simtest.Noise(1, 2*ms)
			cfg.MaxCatchUp = 1.25
			for i, frame := range simtest.New(t, cfg, clock.SimConfig{}).Play(5 * time.Second) {
				simtest.Equal(t, fmt.Sprint(hz, policy, ": a loop's frame"), frame.Frame, want[i].Frame)
			}
			limited := simtest.Started(t, cfg)
			for k := int64(1); k < 1000 && policy == takt.CatchUp; k++ {
				stamp := cfg.FrameRate.Duration(k) + jitter()
				simtest.Equal(t, fmt.Sprint(hz, ": a frame with noise"), limited.Advance(stamp), free.Advance(stamp))
			}
		}
	}
}

func TestCatchUpLimitLetsGoOnceAHitchIsMadeUp(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(90), MaxCatchUp: 1.25}, clock.SimConfig{})
	rig.Sim.Stall(time.Second, 200*ms)
	var position float64
	for _, frame := range rig.Play(5 * time.Second) {
		next := float64(frame.LastTick) + frame.Alpha
		simtest.Near(t, "ticks in a frame", frame.TickCount, 0, 1)
		if frame.Stamp > 3*time.Second {
			simtest.Near(t, "the step", next-position, 2.0/3, 1e-6)
			simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
		}
		position = next
	}
	simtest.Equal(t, "the end", position, 300)
}

func TestAQueueThatFallsBehindGraduallyIsLimitedToo(t *testing.T) {
	rig := simtest.New(t, takt.Config{Policy: takt.Queue, MaxCatchUp: 1.25}, clock.SimConfig{})
	rig.Update = 20 * ms
	rig.Sim.At(time.Second, func() { rig.Update = 0 })
	for _, frame := range rig.Play(3 * time.Second) {
		if frame.Stamp > 1100*ms && frame.OwedTicks > 0 {
			simtest.Near(t, "the time between ticks", frame.Delta, 13333*us, us)
		}
	}
	simtest.Equal(t, "ticks", rig.Latest().LastTick, 180)
}
