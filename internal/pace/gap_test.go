package pace_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

func TestFocusReturningBetweenSlowFramesRunsOneTick(t *testing.T) {
	for rate, back := range map[int]time.Duration{10: 2090 * ms, 1: 2990 * ms} {
		rig := simtest.New(t, takt.Config{Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(rate), Pause: true}}, clock.SimConfig{})
		rig.SetFocused(false)
		rig.Sim.At(back, func() { rig.SetFocused(true) })
		for _, frame := range rig.Play(4 * time.Second) {
			if !frame.Paused {
				simtest.Equal(t, fmt.Sprint("ticks at ", frame.Stamp), frame.TickCount, 1)
			}
		}
		simtest.Equal(t, "paused", rig.Ledger().Paused, back-takt.Hz(60).Duration(1))
	}
}

func TestTheWaitBeforeResumeCountsAsPaused(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(1)}, clock.SimConfig{})
	rig.Pause()
	rig.Sim.At(2900*ms, rig.Resume)
	simtest.Equal(t, "ticks", simtest.Last(rig.Play(3*time.Second)).TickCount, 6)
	simtest.Equal(t, "ledger", rig.Ledger(), takt.Ledger{Elapsed: 3 * time.Second, Simulated: 100 * ms, Paused: 2900 * ms, Ticks: 6})
}

func TestAPauseBetweenTwoFramesCountsAsPaused(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(1)}, clock.SimConfig{})
	rig.Sim.At(200*ms, rig.Pause)
	rig.Sim.At(700*ms, rig.Resume)
	rig.Play(time.Second)
	simtest.Equal(t, "ledger", rig.Ledger(), takt.Ledger{Elapsed: time.Second, Simulated: 500 * ms, Paused: 500 * ms, Ticks: 30})
}

func TestTheWaitBeforeAHigherScaleIsNotPlayedAtIt(t *testing.T) {
	for scale, want := range map[float64]int{0: 6, 0.5: 33} {
		rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(1)}, clock.SimConfig{})
		simtest.Must(t, rig.SetScale(scale))
		rig.Sim.At(900*ms, func() { simtest.Must(t, rig.SetScale(1)) })
		simtest.Equal(t, "ticks", rig.Play(time.Second)[0].TickCount, want)
	}
}

func TestResumeInAFrameKeepsTicksInPhase(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(30), KeepJitter: true}, clock.SimConfig{})
	rig.Pause()
	rig.Sim.At(105*ms, rig.Resume)
	for _, frame := range rig.Play(time.Second)[3:] {
		simtest.Equal(t, "ticks", frame.TickCount, 2)
	}
}

func TestALowRateThatComesAndGoesDropsNothing(t *testing.T) {
	focus := func(l *takt.Loop, rate takt.Rate) error { l.SetFocused(rate == takt.Hz(60)); return nil }
	for name, c := range map[string]struct {
		set   func(*takt.Loop, takt.Rate) error
		ticks int64 // in 3 s
	}{
		"tick rate": {(*takt.Loop).SetTickRate, 60 + 1 + 66}, "frame rate": {(*takt.Loop).SetFrameRate, 180}, "focus": {focus, 180},
	} {
		for _, cfg := range []takt.Config{{}, {Policy: takt.Queue}, {MaxCatchUp: 1.25}, {Pacing: takt.PaceServer}} {
			monitor, err := stats.New(stats.Config{IgnoreGC: true})
			simtest.Must(t, err)
			cfg.Unfocused.FrameRate, cfg.Observers = takt.Hz(1), []takt.Observer{monitor}
			rig := simtest.New(t, cfg, clock.SimConfig{})
			rig.Sim.At(1001*ms, func() { simtest.Must(t, c.set(rig.Loop, takt.Hz(1))) })
			rig.Sim.At(1900*ms, func() { simtest.Must(t, c.set(rig.Loop, takt.Hz(60))) })

			last := simtest.Last(rig.Play(3*time.Second - ms))
			what := fmt.Sprintf("%s, %v, %v, limit %v: ", name, cfg.Policy, cfg.Pacing, cfg.MaxCatchUp)
			simtest.Equal(t, what+"dropped", rig.Ledger().DroppedTicks, 0)
			simtest.Equal(t, what+"ticks", last.LastTick, c.ticks)
			simtest.Equal(t, what+"late frames", monitor.Total().Late, 0)
		}
	}
}

func TestAFrameOfManyRefreshesDropsNothing(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	vblank := takt.VblankConfig{Display: simdisplay.New(sim, takt.Hz(50), 0), Divisor: 16}
	last := simtest.Last(simtest.On(t, takt.Config{Pacing: takt.PaceVblank, Vblank: vblank}, sim).Play(16 * time.Second))
	simtest.Equal(t, "ticks", last.LastTick, 960)
}

func TestVariableDropsNothingAtALowRate(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(3), Policy: takt.Variable}, clock.SimConfig{})
	rig.Play(10 * time.Second)
	simtest.Equal(t, "ledger", rig.Ledger(), takt.Ledger{Elapsed: 10 * time.Second, Simulated: 10 * time.Second, Ticks: 30})
}

func TestAnOverloadedQueueStaysBoundedUnderControls(t *testing.T) {
	rig := simtest.New(t, takt.Config{Policy: takt.Queue}, clock.SimConfig{})
	rig.Update = 25 * ms
	rig.OnFrame = func(frame takt.Frame) { simtest.Must(t, rig.SetScale(1+float64(frame.Index%2)/100)) }
	for _, frame := range rig.Play(time.Minute) {
		simtest.Near(t, "owed", frame.OwedTicks, 0, 16)
	}
}

func TestRunningTheTicksOfALongWaitIsNoStall(t *testing.T) {
	rig := simtest.New(t, takt.Config{Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(1)}}, clock.SimConfig{})
	rig.Update = 10 * ms
	rig.OnFrame = func(f takt.Frame) { rig.SetFocused(f.UITime >= 3*time.Second) }
	simtest.Equal(t, "ticks", simtest.Last(rig.Play(6*time.Second)).LastTick, 360)
}

func TestAFreezeDropsNothingWhileTheTicksOfALongWaitAreOwed(t *testing.T) {
	rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(1), Policy: takt.Queue}, clock.SimConfig{})
	rig.OnFrame = func(f takt.Frame) {
		if f.Index == 3 || f.Index == 6 {
			simtest.Must(t, rig.Freeze(25*ms))
		}
	}
	rig.Play(5 * time.Second)
	simtest.Equal(t, "dropped", rig.Ledger().DroppedTicks, 0)
}
