package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestHealthyLoopIsNeverRunningSlowly(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(10), Wait: takt.WaitEco}, simtest.Oversleeping(us))
	rig.Update = ms
	for _, frame := range rig.Play(10 * time.Minute) {
		simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
	}
}

func TestOneHitchIsNotRunningSlowly(t *testing.T) {
	for policy := takt.CatchUp; policy <= takt.Variable; policy++ {
		rig := simtest.New(t, takt.Config{Policy: policy}, clock.SimConfig{})
		rig.Update = 2 * ms
		rig.Sim.Stall(time.Second, 3*time.Second)
		for _, frame := range rig.Play(6 * time.Second) {
			simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
		}
	}
}

func TestRunningSlowlyClearsAfterTheSameDelay(t *testing.T) {
	for _, policy := range []takt.Policy{takt.CatchUp, takt.Queue, takt.OnePerFrame} {
		for _, overload := range []time.Duration{time.Second, 10 * time.Second, 30 * time.Second} {
			rig := simtest.New(t, takt.Config{Policy: policy}, clock.SimConfig{})
			rig.Update = 25 * ms
			var recovered time.Duration
			rig.OnFrame = func(frame takt.Frame) {
				if frame.Stamp >= overload && recovered == 0 {
					simtest.Equal(t, "running slowly under overload", frame.RunningSlowly, true)
					recovered, rig.Update = frame.Stamp, 0
				}
			}
			var lastSlow time.Duration
			for _, frame := range rig.Play(overload + 3*time.Second) {
				if frame.RunningSlowly {
					lastSlow = frame.Stamp
				}
			}
			simtest.Near(t, "delay", lastSlow-recovered, 490*ms, 11*ms)
		}
	}
}

func TestPunctualFramesThatKeepDroppingTicksAreRunningSlowly(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(30), MinFrameRate: takt.Hz(30)}, clock.SimConfig{})
	rig.Update = 20 * ms
	last := simtest.Last(rig.Play(2 * time.Second))
	simtest.Near(t, "the frame's length", last.Delta, time.Second/30, 1)
	simtest.Equal(t, "dropped, and running slowly", fmt.Sprint(last.DroppedTicks, last.RunningSlowly), "1 true")
}
