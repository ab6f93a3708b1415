package takt_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt"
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

func TestParseRate(t *testing.T) {
	for text, want := range map[string]takt.Rate{
		"60": takt.Hz(60), "144 Hz": takt.Hz(144), "59.94": takt.Ratio(2997, 50), ".5": takt.Every(2 * time.Second),
		"60000/1001": ntsc, "120/2": takt.Hz(60), "33366us": takt.Every(33366 * us), "1h": takt.Ratio(1, 3600), "1us": takt.Hz(1e6),
	} {
		got, err := takt.ParseRate(text)
		simtest.Must(t, err)
		simtest.Equal(t, text, got, want)
	}
	for _, text := range []string{"", "0", "-60", "fast", "1e3", "NaN", "Inf", "60/0", "1/3601", "999ns", "1.2.3", ".-5", "99999999999999999999"} {
		if _, err := takt.ParseRate(text); err == nil || !strings.Contains(err.Error(), `"`+text+`"`) || !strings.Contains(err.Error(), "1000000 Hz") {
			t.Errorf("ParseRate(%q) = %v, want an error with the value and the range", text, err)
		}
	}
}

func rates() *rapid.Generator[takt.Rate] {
	return rapid.Custom(func(t *rapid.T) takt.Rate {
		if rapid.Bool().Draw(t, "interval") {
			return takt.Every(time.Duration(rapid.Int64Range(1000, int64(time.Hour)).Draw(t, "ns")))
		}
		return takt.Ratio(rapid.Int64Range(1, 1e6).Draw(t, "num"), rapid.Int64Range(1, 3600).Draw(t, "den"))
	})
}

func TestRatesRoundTrip(t *testing.T) {
	check(t, func(t *rapid.T) {
		rate, n := rates().Draw(t, "rate"), rapid.Int64Range(1, 1e6).Draw(t, "n")
		if parsed, err := takt.ParseRate(rate.String()); err != nil || parsed != rate || takt.Ratio(rate.Ratio()) != rate {
			t.Fatalf("%v came back as %v, %v", rate, parsed, err)
		}
		if due := rate.Duration(n); rate.Ticks(due) != n || rate.Ticks(due-1) != n-1 {
			t.Fatalf("tick %d of %v is not due at %v", n, rate, due)
		}
	})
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
