package pace_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

func TestLateWakesDoNotMoveTheGrid(t *testing.T) {
	for _, cfg := range []takt.Config{{Wait: takt.WaitEco}, {Pacing: takt.PaceServer}} {
		cfg.TickRate = takt.Hz(20)
		frames := simtest.New(t, cfg, simtest.Oversleeping(ms)).Play(time.Hour)
		simtest.Equal(t, "frames", len(frames), 72_000)
		for _, frame := range frames {
			if frame.TickCount != 1 || frame.Timing.Spin != 0 || frame.Timing.Start != time.Duration(frame.Index)*50*ms+ms {
				t.Fatalf("%+v", frame)
			}
		}
	}
}

func TestStallIsFollowedByNoBurstOfFrames(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.Sim.Stall(1005*ms, 200*ms)
	frames := rig.Play(2 * time.Second)
	simtest.Equal(t, "ticks after the stall", frames[60].TickCount, 12)
	for _, frame := range frames[61:] {
		simtest.Equal(t, "ticks", frame.TickCount, 1)
		simtest.Equal(t, "start", frame.Timing.Start, takt.Hz(60).Duration(frame.LastTick))
	}
}

func TestQueueDrainsWithoutWaiting(t *testing.T) {
	rig := simtest.New(t, takt.Config{Policy: takt.Queue}, clock.SimConfig{})
	rig.Update = ms
	rig.Sim.Stall(1005*ms, 100*ms)
	frames := rig.Play(2 * time.Second)
	for i, frame := range frames[60:66] {
		simtest.Equal(t, "start", frame.Timing.Start, 1105*ms+time.Duration(i)*ms)
	}
	simtest.Equal(t, "frames", len(frames), 120)
	simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, 120)
}

func TestServerWakesForEachTickAtAnyScale(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(20), Pacing: takt.PaceServer}, clock.SimConfig{})
	simtest.Must(t, rig.SetScale(1.25))
	for _, frame := range rig.Play(time.Second) {
		simtest.Equal(t, "start", frame.TickStarts[0], time.Duration(frame.Index)*40*ms)
		simtest.Equal(t, "drawn", frame.Timing.Drawn, false)
	}
}

func TestUncappedDoesNotWait(t *testing.T) {
	rig := simtest.New(t, takt.Config{Pacing: takt.PaceUncapped}, clock.SimConfig{Jitter: ms})
	rig.Draw = 2 * ms
	frames := rig.Play(time.Second)
	simtest.Equal(t, "frames", len(frames), 501)
	simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, 60)
}

func TestLateStartKeepsTheFrameRateOfTheDestinyPreset(t *testing.T) {
	sim, cfg := clock.NewSim(clock.SimConfig{}), destiny.Capped()
	cfg.Pacing, cfg.TickRate = takt.PaceVblank, takt.Hz(60)
	cfg.Vblank = takt.VblankConfig{Display: simdisplay.New(sim, takt.Hz(60), 0), Divisor: 1}
	cfg.LowLatency = true
	rig := simtest.On(t, cfg, sim)
	rig.Draw = 2 * ms
	rig.Play(time.Second)
	for _, frame := range rig.Play(2 * time.Second) {
		simtest.Near(t, "delta", frame.Delta, time.Second/60, 10*us)
	}
}

func TestLateStartSurvivesWakesThatAreAlwaysLate(t *testing.T) {
	sim := clock.NewSim(simtest.Oversleeping(20 * ms))
	display := simdisplay.New(sim, takt.Hz(144), 0)
	cfg := takt.Config{Wait: takt.WaitEco, Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: display}, LowLatency: true}
	last := simtest.Last(simtest.On(t, cfg, sim).Play(time.Second))
	simtest.Equal(t, "ticks", last.LastTick, takt.Hz(60).Ticks(last.Stamp))
}

func TestCoarseClockKeepsOneTickAFrame(t *testing.T) {
	frames := simtest.New(t, takt.Config{}, clock.SimConfig{Resolution: 15625 * us}).Play(time.Minute)
	simtest.Equal(t, "frames", len(frames), 3600)
	for _, frame := range frames {
		simtest.Equal(t, "ticks", frame.TickCount, 1)
	}
}

func TestAServerWithALowerFrameRateRunsTicksInBatches(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(60), FrameRate: takt.Hz(20), Pacing: takt.PaceServer}, clock.SimConfig{})
	for _, frame := range rig.Play(time.Second) {
		simtest.Equal(t, "ticks", frame.TickCount, 3)
		simtest.Equal(t, "the start", frame.Timing.Start, time.Duration(frame.Index)*50*time.Millisecond)
	}
}

// After a Reset the ticks are timed from its frame, and frames on the old grid would lag behind them.
func TestResetMovesTheGridToItsFrame(t *testing.T) {
	var reset takt.Frame
	simtest.PlayEach(t, takt.Config{TickRate: takt.Hz(100)}, time.Second, func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
		switch {
		case f.Index == 10:
			sim.Advance(107 * ms)
			loop.Reset()
		case f.Reset:
			reset = f
		case f.Index > 10:
			simtest.Equal(t, "the time since the reset", f.Stamp-reset.Stamp, time.Duration(f.Index-reset.Index)*10*ms)
			simtest.Equal(t, "alpha", f.Alpha, 0)
		}
	})
	simtest.Equal(t, "the frame of the reset", reset.Index, 11)
}
