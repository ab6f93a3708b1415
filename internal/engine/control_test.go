package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestScaleOneZeroHalf(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	var frame takt.Frame
	for second, scale := range []float64{1, 0, 0.5} {
		simtest.Must(t, stepper.SetScale(scale))
		alpha := frame.Alpha
		for k := range int64(144) {
			frame = stepper.Advance(time.Duration(second)*time.Second + takt.Hz(144).Duration(k+1))
			if frame.TickCount > 1 || scale == 0 && frame.Alpha != alpha {
				t.Fatalf("scale %v: %+v", scale, frame)
			}
		}
	}
	simtest.Equal(t, "ticks", frame.LastTick, 90)
	simtest.Equal(t, "game time", frame.GameTime, 1500*ms)
	simtest.Equal(t, "UI time", frame.UITime, 3*time.Second)
}

func TestScalesCompose(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{MaxBacklog: takt.NoBacklogLimit})
	simtest.Must(t, stepper.SetScale(0.5))
	simtest.Must(t, stepper.RampScale("hit-stop", 1.0/3, 0))
	simtest.Equal(t, "a sixth of an hour", stepper.Advance(time.Hour).TickCount, 36_000)
	stepper.Pause()
	simtest.Equal(t, "paused", stepper.Advance(2*time.Hour).TickCount, 0)
	stepper.Resume()
	simtest.Must(t, stepper.RampScale("hit-stop", 1, 0))
	stepper.Advance(2 * time.Hour) // or the next hour would count as part of the pause
	simtest.Equal(t, "half an hour", stepper.Advance(3*time.Hour).TickCount, 108_000)
	simtest.Equal(t, "ledger", stepper.Ledger(),
		takt.Ledger{Elapsed: 3 * time.Hour, Simulated: 40 * time.Minute, Paused: time.Hour, Adjusted: 80 * time.Minute, Ticks: 144_000})
}

func TestRampCoversTheSameTimeAtAnyFrameRate(t *testing.T) {
	for _, hz := range []int{7, 60, 1000} {
		stepper := simtest.Started(t, takt.Config{})
		simtest.Must(t, stepper.RampScale("slow", 0.5, 1500*ms))
		var frame takt.Frame
		for k := range int64(2 * hz) {
			frame = stepper.Advance(takt.Hz(hz).Duration(k + 1))
		}
		ledger := stepper.Ledger()
		simtest.Near(t, "game time", ledger.Simulated+ledger.Owed, 1375*ms, 10)
		simtest.Equal(t, "final scale", frame.Scale, 0.5)
	}
}

func TestRampStandsStillInAPause(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	simtest.Must(t, stepper.RampScale("", 0, 200*ms))
	simtest.Equal(t, "mean of the first half", stepper.Advance(100*ms).Scale, 0.75)
	stepper.Pause()
	simtest.Equal(t, "paused", stepper.Advance(time.Second).Scale, 0.5)
	stepper.Resume()
	stepper.Advance(time.Second)
	simtest.Equal(t, "mean of the second half", stepper.Advance(1100*ms).Scale, 0.25)
}

func TestBadControlsAreErrorsAndChangeNothing(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	for want, err := range map[string]error{
		"scale is -1; want from 0": stepper.SetScale(-1),
		"scale is NaN":             stepper.SetScale(math.NaN()),
		"scale is +Inf":            stepper.SetScale(math.Inf(1)),
		"ramp length is -1s":       stepper.RampScale("", 2, -time.Second),
		"Step count is 0":          stepper.Step(0),
		"Sprint count is -1":       stepper.Sprint(-1),
		"TickRate is 0Hz":          stepper.SetTickRate(takt.Hz(0)),
		"FrameRate is 0Hz":         stepper.SetFrameRate(takt.Rate{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	simtest.Equal(t, "ticks", stepper.Advance(100*ms).TickCount, 6)

	for i := range 16 {
		simtest.Must(t, stepper.RampScale(fmt.Sprint(i), 2, 0))
	}
	if stepper.RampScale("one more", 2, 0) == nil {
		t.Error("a 17th scale was taken")
	}
}

func TestStep(t *testing.T) {
	for policy, want := range map[takt.Policy][4]int{takt.CatchUp: {3}, takt.Queue: {1, 1, 1}, takt.Variable: {1, 1, 1}} {
		stepper := simtest.Started(t, takt.Config{Policy: policy})
		simtest.Must(t, stepper.Step(3))
		var got [4]int
		for i := range got {
			got[i] = stepper.Advance(time.Duration(i+1) * time.Second).TickCount
		}
		simtest.Equal(t, policy.String(), got, want)
		simtest.Equal(t, "ledger", stepper.Ledger(),
			takt.Ledger{Elapsed: 4 * time.Second, Simulated: 50 * ms, Paused: 4 * time.Second, Adjusted: -50 * ms, Ticks: 3})
	}
}

func TestSprintRunsFlatOutAndDrawsAtTheFrameRate(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.Update = ms
	simtest.Must(t, rig.Sprint(1000))
	frames := rig.Play(2 * time.Second)
	simtest.Equal(t, "the last tick of the sprint starts at", frames[999].TickStarts[0], 999*ms)
	drawn := 0
	for i, frame := range frames {
		simtest.Equal(t, "forced", frame.Forced, i < 1000)
		if frame.TickCount > 1 {
			t.Fatalf("a burst of %d ticks", frame.TickCount)
		}
		if frame.Forced && frame.Timing.Drawn {
			drawn++
		}
	}
	simtest.Near(t, "draws in the sprint", drawn, 60, 1)
	simtest.Equal(t, "ticks: the sprint, then 1.001 s at 60 Hz", frames[1059].LastTick, 1060)
	simtest.Near(t, "when", frames[1059].Stamp, 2*time.Second, 17*ms)
}

func TestTickRateChangeKeepsGameTimeAndAlpha(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(200)})
	stepper.Advance(25 * ms)
	simtest.Must(t, stepper.SetTickRate(takt.Hz(10)))
	simtest.Equal(t, "alpha", stepper.Advance(25*ms).Alpha, 0.5)
	for tick := range stepper.Advance(75 * ms).Ticks() {
		simtest.Equal(t, "tick", tick, takt.Tick{Index: 3, Time: 120 * ms, Delta: 100 * ms})
	}
	simtest.Equal(t, "simulated", stepper.Ledger().Simulated, 120*ms)
}

func TestRateChangeWakesASlowLoopWithoutABurst(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Every(time.Hour)}, clock.SimConfig{})
	rig.Sim.At(30*time.Minute, func() { simtest.Must(t, rig.SetTickRate(takt.Hz(60))) })
	frames := rig.Play(30*time.Minute + time.Second)
	simtest.Equal(t, "first frame", frames[0].Timing.Start, 30*time.Minute)
	simtest.Equal(t, "frames", len(frames), 61)
	for _, frame := range frames {
		simtest.Equal(t, "ticks", int64(frame.TickCount)+frame.DroppedTicks, 1)
	}
}

func TestFrameRateChangeLeavesTicksAlone(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.Sim.At(1001*ms, func() { simtest.Must(t, rig.SetFrameRate(takt.Hz(144))) })
	frames := rig.Play(2 * time.Second)
	simtest.Equal(t, "frames", len(frames), 60+144)
	simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, 120)
}

func TestResetForgivesALoad(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.OnFrame = func(frame takt.Frame) {
		if frame.Index == 30 {
			rig.Sim.Advance(5 * time.Second)
			rig.Reset()
		}
	}
	for _, frame := range rig.Play(7 * time.Second) {
		if frame.TickCount != 1 || frame.DroppedTicks != 0 || frame.RunningSlowly || frame.Reset != (frame.Index == 31) {
			t.Fatalf("%+v", frame.Frame)
		}
	}
	simtest.Equal(t, "forgiven", rig.Ledger().Paused, 5*time.Second-takt.Hz(60).Duration(1))
}

func TestUnfocused(t *testing.T) {
	for pause, ticks := range map[bool]int64{false: 180, true: 120} {
		rig := simtest.New(t, takt.Config{Unfocused: takt.UnfocusedConfig{Pause: pause}}, clock.SimConfig{})
		rig.OnFrame = func(frame takt.Frame) { rig.SetFocused(frame.UITime < time.Second || frame.UITime >= 2*time.Second) }
		frames := rig.Play(3 * time.Second)
		simtest.Equal(t, "frames", len(frames), 60+10+60)
		simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, ticks)
		for _, frame := range frames {
			simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
		}
	}
}

func TestUnfocusedBelowTheBacklogLimitDropsNothing(t *testing.T) {
	rig := simtest.New(t, takt.Config{Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(1)}}, clock.SimConfig{})
	rig.SetFocused(false)
	rig.Sim.At(2900*ms, func() { rig.SetFocused(true) })
	simtest.Equal(t, "ticks", simtest.Last(rig.Play(4*time.Second)).LastTick, 240)
}

func TestFocusDoesNotEndTheUsersPause(t *testing.T) {
	rig := simtest.New(t, takt.Config{Unfocused: takt.UnfocusedConfig{Pause: true}}, clock.SimConfig{})
	rig.Pause()
	rig.SetFocused(false)
	rig.SetFocused(true)
	simtest.Equal(t, "ticks", simtest.Last(rig.Play(time.Second)).LastTick, 0)
}
