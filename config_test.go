package takt_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestBadConfigNamesTheFieldTheValueAndTheRange(t *testing.T) {
	for want, cfg := range map[string]takt.Config{
		"TickRate is 0Hz; want from 1/3600 Hz": {TickRate: takt.Hz(0)},
		"TickRate is -60Hz; want":              {TickRate: takt.Hz(-60)},
		"TickRate is 1000001Hz; want":          {TickRate: takt.Hz(1_000_001)},
		"TickRate is 60/0Hz; want":             {TickRate: takt.Ratio(60, 0)},
		"TickRate is -60/7Hz; want":            {TickRate: takt.Ratio(60, -7)},
		"TickRate is 0/0Hz; want":              {TickRate: takt.Ratio(0, 0)},
		"FrameRate is 2h0m0s; want":            {FrameRate: takt.Every(2 * time.Hour)},
		"FrameRate is 0s; want":                {FrameRate: takt.Every(0)},
		"FrameRate is -1s; want":               {FrameRate: takt.Every(-time.Second)},
		"Policy is 9; want one of catch-up":    {Policy: 9},
		"Pacing is 9; want one of capped":      {Pacing: 9},
		"Wait is 3; want one of balanced":      {Wait: 3, Pacing: takt.PaceServer},
		"MaxBacklog is -1s; want":              {MaxBacklog: -time.Second},
		"MaxCatchUp is 1; want above 1":        {MaxCatchUp: 1},
		"MaxCatchUp is NaN; want":              {MaxCatchUp: math.NaN()},
		"SavedTick.Index is -1; want":          {SavedTick: takt.Tick{Index: -1}},
		"Unfocused.FrameRate is 0Hz; want":     {Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(0)}},
		"Vblank.Display is nil; want":          {Pacing: takt.PaceVblank},
		"Observers[0] is nil; want":            {Observers: []takt.Observer{nil}},
	} {
		if _, err := takt.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSettingsRoundTripAsJSON(t *testing.T) {
	type settings struct {
		Rate, Unset takt.Rate
		Policy      takt.Policy
		Pacing      takt.Pacing
		Wait        takt.Wait
	}
	want := settings{Rate: ntsc, Policy: takt.OnePerFrame, Pacing: takt.PaceServer, Wait: takt.WaitEco}
	text, err := json.Marshal(want)
	simtest.Must(t, err)
	simtest.Equal(t, "JSON", string(text), `{"Rate":"60000/1001Hz","Unset":"","Policy":"one-per-frame","Pacing":"server","Wait":"eco"}`)
	var got settings
	simtest.Must(t, json.Unmarshal(text, &got))
	simtest.Equal(t, "settings", got, want)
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

func TestTheEngineNumbersItsChoicesAsTaktDoes(t *testing.T) {
	simtest.Equal(t, "policies", fmt.Sprintf("%d", []takt.Policy{takt.CatchUp, takt.Queue, takt.OnePerFrame, takt.Variable}),
		fmt.Sprintf("%d", []engine.Policy{engine.CatchUp, engine.Queue, engine.OnePerFrame, engine.Variable}))
	simtest.Equal(t, "pacings", fmt.Sprintf("%d", []takt.Pacing{takt.PaceCapped, takt.PaceVblank, takt.PaceServer, takt.PaceUncapped, takt.PaceHost}),
		fmt.Sprintf("%d", []engine.Pacing{engine.PaceCapped, engine.PaceVblank, engine.PaceServer, engine.PaceUncapped, engine.PaceHost}))
}
