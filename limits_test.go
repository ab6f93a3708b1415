package takt_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/testkit/simtest"
)

// These tests hold the limits that docs/reference/loop.md states.

func TestTicksBeyondTheLargestInt32AreDropped(t *testing.T) {
	for _, backlog := range []time.Duration{takt.NoBacklogLimit, 24 * time.Hour} {
		stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(1_000_000), MaxBacklog: backlog})
		simtest.Must(t, err)
		stepper.Advance(0)
		frame := stepper.Advance(time.Hour)
		simtest.Equal(t, "ticks", frame.TickCount, math.MaxInt32)
		simtest.Equal(t, "dropped", frame.DroppedTicks, 3_600_000_000-math.MaxInt32)
	}
}

func TestGameTimeStopsAtTheLongestDurationAndTicksGoOn(t *testing.T) {
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(1)})
	simtest.Must(t, err)
	simtest.Must(t, stepper.SetScale(1_000_000))
	const frameLength, ticksInAFrame = 250 * time.Millisecond, 250_000
	var frame takt.Frame
	for now := time.Duration(0); frame.GameTime < math.MaxInt64; now += frameLength {
		frame = stepper.Advance(now)
	}
	simtest.Equal(t, "the real time taken", frame.Stamp.Round(time.Minute), 154*time.Minute)

	next := stepper.Advance(frame.Stamp + frameLength)
	simtest.Equal(t, "the last tick", next.LastTick, frame.LastTick+ticksInAFrame)
	for _, f := range []takt.Frame{frame, next} {
		for tick := range f.Ticks() {
			if want := takt.Hz(1).Duration(tick.Index); tick.Time != want || tick.Delta != time.Second {
				t.Fatalf("%+v; want a second's step to %v", tick, want)
			}
		}
	}
}

func TestRangingAgainWaitsOnlyForTheFrameThatWasNext(t *testing.T) {
	const interval = 20 * time.Millisecond
	for _, gap := range []time.Duration{0, 5 * time.Millisecond, 25 * time.Millisecond, time.Minute} {
		rig := simtest.New(t, takt.Config{TickRate: takt.Every(interval)}, clock.SimConfig{})
		simtest.Equal(t, "the first frame", rig.Play(0)[0].Timing.Start, interval)
		rig.Sim.Advance(gap)
		again := rig.Play(0)[0]
		simtest.Equal(t, fmt.Sprint("its start after a gap of ", gap), again.Timing.Start, interval+max(gap, interval))
		simtest.Equal(t, "its last tick", again.LastTick, 2)
	}
}

func TestAServerWithALowerFrameRateRunsTicksInBatches(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(60), FrameRate: takt.Hz(20), Pacing: takt.PaceServer}, clock.SimConfig{})
	for _, frame := range rig.Play(time.Second) {
		simtest.Equal(t, "ticks", frame.TickCount, 3)
		simtest.Equal(t, "the start", frame.Timing.Start, time.Duration(frame.Index)*50*time.Millisecond)
	}
}

// setField gives each of these fields of a Config a value that is not its default.
var setField = map[string]func(*takt.Config){
	"TickRate":     func(c *takt.Config) { c.TickRate = takt.Hz(7) },
	"FrameRate":    func(c *takt.Config) { c.FrameRate = takt.Hz(7) },
	"MaxBacklog":   func(c *takt.Config) { c.MaxBacklog = time.Millisecond },
	"MaxCatchUp":   func(c *takt.Config) { c.MaxCatchUp = 1.1 },
	"KeepJitter":   func(c *takt.Config) { c.KeepJitter = true },
	"MinFrameRate": func(c *takt.Config) { c.MinFrameRate = takt.Hz(1000) },
	"Wait":         func(c *takt.Config) { c.Wait = takt.WaitPrecise },
	"Vblank":       func(c *takt.Config) { c.Vblank = takt.VblankConfig{VariableRefresh: takt.Hz(7)} },
}

func TestFieldsThatAreIgnored(t *testing.T) {
	type outcome struct {
		start time.Duration
		ticks int64
		alpha float64
	}
	play := func(cfg takt.Config) (all []outcome) {
		rig := simtest.New(t, cfg, clock.SimConfig{Jitter: time.Millisecond, Seed: 1})
		rig.Update, rig.Draw = time.Millisecond, 3*time.Millisecond
		rig.Sim.Stall(time.Second, 100*time.Millisecond)
		for _, frame := range rig.Play(2 * time.Second) {
			all = append(all, outcome{frame.Timing.Start, frame.LastTick, frame.Alpha})
		}
		return all
	}
	destinyAt60 := destiny.Capped()
	destinyAt60.FrameRate = takt.Hz(60)
	for name, c := range map[string]struct {
		cfg     takt.Config
		ignored []string
		heeded  string
	}{
		"capped":        {takt.Config{}, []string{"Vblank"}, "Wait"},
		"server":        {takt.Config{Pacing: takt.PaceServer}, []string{"Wait", "KeepJitter", "Vblank"}, "FrameRate"},
		"uncapped":      {takt.Config{Pacing: takt.PaceUncapped}, []string{"FrameRate", "Wait", "Vblank"}, "MaxCatchUp"},
		"host":          {takt.Config{Pacing: takt.PaceHost}, []string{"Wait", "Vblank"}, "MinFrameRate"},
		"one per frame": {takt.Config{Policy: takt.OnePerFrame}, []string{"MaxBacklog", "MaxCatchUp", "KeepJitter"}, "TickRate"},
		"variable":      {takt.Config{Policy: takt.Variable, FrameRate: takt.Hz(60)}, []string{"TickRate", "MaxCatchUp", "KeepJitter"}, "Wait"},
		"destiny":       {destinyAt60, []string{"Wait", "TickRate"}, "FrameRate"},
	} {
		want := play(c.cfg)
		for _, field := range append(c.ignored, c.heeded) {
			changed := c.cfg
			setField[field](&changed)
			if same := slices.Equal(play(changed), want); same == (field == c.heeded) {
				t.Errorf("%s: setting %s leaves the frames the same: %t", name, field, same)
			}
		}
	}
}
