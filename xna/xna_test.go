//go:build !takt_profile

package xna_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/xna"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

var period = takt.Hz(60).Duration(1)

func game(t *testing.T, cfg takt.Config, update, draw time.Duration) *simtest.Rig {
	rig := simtest.New(t, cfg, clock.SimConfig{})
	rig.Update, rig.Draw = update, draw
	return rig
}

// on75Hz has a retrace 7.7 ms after the first update is due.
func on75Hz(t *testing.T, cfg takt.Config) *simtest.Rig {
	rig := game(t, cfg, 3*ms, 5*ms)
	display := simdisplay.New(rig.Sim, takt.Hz(75), period+7700*us-takt.Hz(75).Duration(1))
	rig.Present = func() { display.Present() }
	return rig
}

// fromFirstUpdate moves on to when the first update is due, with nothing drawn before.
func fromFirstUpdate(rig *simtest.Rig) *simtest.Rig {
	draw, present := rig.Draw, rig.Present
	rig.Draw, rig.Present = 0, nil
	rig.Play(0)
	rig.Sim.Advance(period - rig.Sim.Now())
	rig.Draw, rig.Present = draw, present
	return rig
}

func TestV1BlocksOnANeedlessDraw(t *testing.T) {
	frames := fromFirstUpdate(on75Hz(t, xna.V1())).Play(time.Minute)
	simtest.Equal(t, "the second frame's ticks", frames[1].TickCount, 0)
	simtest.Near(t, "its present returns after", frames[1].Timing.End-period, 21*ms, 50*us)
	simtest.Near(t, "frames", len(frames), 75*60, 2)
	simtest.Equal(t, "updates", simtest.Last(frames).LastTick, 3600)

	var worst time.Duration
	for _, f := range frames {
		for _, start := range f.TickStarts {
			worst = max(worst, start-takt.Hz(60).Duration(f.LastTick))
		}
	}
	if worst < 10*ms {
		t.Errorf("the latest update was %v late, want 10ms or more", worst)
	}
}

func TestV2IsOnTimeUnderVsync(t *testing.T) {
	frames := on75Hz(t, xna.V2()).Play(time.Minute)
	simtest.Equal(t, "frames", len(frames), 3600)
	for _, f := range frames[1:] {
		simtest.Equal(t, "update", f.TickStarts[0], takt.Hz(60).Duration(f.Index))
		simtest.Near(t, "wait", f.Timing.Start-f.Timing.Ready, 8667*us, us)
	}
}

func TestFramesASecondSayNothingOfHeadroom(t *testing.T) {
	for name, c := range map[string]struct {
		cfg   takt.Config
		fps   float64
		vsync bool
	}{"xna1": {xna.V1(), 200, true}, "xna2": {xna.V2(), 60, true}, "profile": {xna.Profile(), 64.5, false}} {
		t.Run(name, func(t *testing.T) {
			rig := game(t, c.cfg, 15*ms, 500*us)
			frames := rig.Play(10 * time.Minute)
			simtest.Near(t, "frames a second", float64(len(frames))/simtest.Last(frames).UITime.Seconds(), c.fps, 0.06)
			simtest.Near(t, "headroom", rig.Headroom(), 0.07, 1e-6)
			simtest.Equal(t, "wants vsync", rig.WantsVsync(), c.vsync)
		})
	}
}

func TestV1DrawsFourTimesAfterTheFirstUpdate(t *testing.T) {
	rig := fromFirstUpdate(game(t, xna.V1(), 15*ms, 500*us))
	var ticks [5]int
	for i, f := range rig.Play(time.Second)[:5] {
		ticks[i] = f.TickCount
	}
	simtest.Equal(t, "updates before each draw", ticks, [5]int{1, 0, 0, 0, 1})
}

func TestV2NeverDrawsTwiceWithoutAnUpdate(t *testing.T) {
	for seed := range uint64(20) {
		rig := simtest.New(t, xna.V2(), clock.SimConfig{Jitter: 20 * ms, Seed: seed})
		rig.Update = time.Duration(seed) * ms
		rig.Sim.Stall(time.Second, time.Duration(seed)*37*ms)
		for _, f := range rig.Play(5 * time.Second) {
			if f.TickCount == 0 {
				t.Fatalf("seed %d: frame %d has no update", seed, f.Index)
			}
		}
	}
}

func TestCatchUpStopsAtHalfASecondAndDrawSeesItsSum(t *testing.T) {
	rig := game(t, xna.V2(), 0, 0)
	rig.Sim.Stall(1005*ms, 2*time.Second)
	f := rig.Play(4 * time.Second)[60]
	simtest.Equal(t, "updates", f.TickCount, 30)
	simtest.Equal(t, "dropped", f.DroppedTicks, 90)
	simtest.Equal(t, "running slowly", f.RunningSlowly, false)
	var sum, total time.Duration
	for tick := range f.Ticks() {
		sum, total = sum+tick.Delta, tick.Time
	}
	simtest.Equal(t, "Draw's elapsed", f.GameDelta, sum)
	simtest.Equal(t, "Draw's total", f.GameTime, total)
}

func TestSustainedCatchUpIsRunningSlowlyUntilReset(t *testing.T) {
	rig := game(t, xna.V2(), 20*ms, 0)
	last := simtest.Last(rig.Play(3 * time.Second))
	simtest.Equal(t, "running slowly", last.RunningSlowly, true)
	rig.Update = 0
	rig.Reset()
	for _, f := range rig.Play(5 * time.Second) {
		simtest.Equal(t, "updates", f.TickCount, 1)
		simtest.Equal(t, "running slowly", f.RunningSlowly, false)
	}
}
