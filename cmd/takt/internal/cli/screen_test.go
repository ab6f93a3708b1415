//go:build !takt_profile

package cli

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// refresh is that of a 60 Hz display, in microseconds.
const refresh = 1e6 / 60

// onScreen spells out the JSON keys, so that renaming one fails a test.
type onScreen struct {
	Name    string  `json:"name"`
	Latency float64 `json:"latency_us"`
	Lead    float64 `json:"lead_us"`
	Missed  float64 `json:"missed"`
	Motion  float64 `json:"motion_error_us"`
}

type displayResult struct {
	Display    *onScreen  `json:"display"`
	InAnEngine []onScreen `json:"in_an_engine"`
	OwnWindow  []onScreen `json:"own_window"`
	BestLead   float64    `json:"best_lead_us"`
	Limit      float64    `json:"limit_us"`
}

func simulated(t *testing.T, flags string) (r displayResult) {
	t.Helper()
	status, stdout, stderr := invoke("simulate --json " + flags)
	if status != 0 {
		t.Fatalf("%s: exit %d: %s", flags, status, stderr)
	}
	simtest.Must(t, json.Unmarshal([]byte(stdout), &r))
	return r
}

func TestLatencyOnTheSimulatedDisplay(t *testing.T) {
	for flags, want := range map[string][2]float64{ // latency and lead, in refreshes
		"":                               {2.5, 1},
		"--low-latency":                  {1.5, 1},
		"--vblank":                       {2.5, 1},
		"--host":                         {3.5, 2},
		"--host --low-latency":           {2.5, 2},
		"--host --low-latency --depth 1": {1.5, 1},
		"--host --low-latency --depth 3": {3.5, 3},
		"--host --tick-rate 240":         {2.5, 2},
		"--gpu 15ms":                     {3.5, 2},
	} {
		got := simulated(t, "--display 60 --draw 3ms "+flags).Display
		simtest.Near(t, flags+": latency", got.Latency, want[0]*refresh, 20)
		simtest.Near(t, flags+": lead", got.Lead, want[1]*refresh, 1)
		simtest.Near(t, flags+": motion error", got.Motion, 0, 1)
		simtest.Equal(t, flags+": missed", got.Missed, 0)
	}
}

func TestASlowGPUOrACapLeavesRefreshesOut(t *testing.T) {
	simtest.Near(t, "20 ms on the GPU", simulated(t, "--display 60 --host --gpu 20ms").Display.Missed, 1.0/6, 0.001)
	simtest.Near(t, "a cap of 30", simulated(t, "--display 60 --host --draw 3ms --frame-rate 30").Display.Missed, 0.5, 0.001)
}

func TestALateStartWithFeedbackEmptiesTheQueue(t *testing.T) {
	got := simulated(t, "--display 60 --draw 3ms --gpu 4ms --depth 3 --vblank --low-latency --feedback").Display
	if got.Lead < 7000 || got.Lead > 12_000 {
		t.Errorf("the lead is %.0f µs; want a little over the 7 ms of work", got.Lead)
	}
	simtest.Near(t, "latency", got.Latency, got.Lead+refresh/2, 200)
}

func TestLatencyIsTrueOrAbsent(t *testing.T) {
	for flags, want := range map[string]bool{
		"--display 60": true, "": false, "--display 60 --scale 2": false, "--display 60 --stall 20s:1s": false,
		"--display 60 --preset server": false, "--display 60 --duration 1ms": false,
	} {
		simtest.Equal(t, flags+": in JSON", simulated(t, flags).Display != nil, want)
		_, text, _ := invoke("simulate " + flags)
		simtest.Equal(t, flags+": in text", strings.Contains(text, "41.67 ms from a press to the screen"), want)
	}
}

func TestAHostedRecordingReplays(t *testing.T) {
	t.Chdir(t.TempDir())
	live := summaryOf(t, "simulate --duration 10s --display 59.94 --draw 3ms --host --low-latency --feedback --record run.takt")
	replayed := summaryOf(t, "simulate --replay run.takt")
	simtest.Equal(t, "replay", [2]int{replayed.Frames, replayed.Ticks}, [2]int{live.Frames, live.Ticks})
}

func TestCompare(t *testing.T) {
	const flags = "--compare --display 60 --update 1ms --draw 2ms --gpu 1ms --depth 3 --feedback"
	r := simulated(t, flags)
	simtest.Equal(t, "loops", [2]int{len(r.InAnEngine), len(r.OwnWindow)}, [2]int{4, 5})
	simtest.Near(t, "the engine's own loop", r.InAnEngine[0].Latency, 3.5*refresh, 20)
	simtest.Near(t, "takt in an engine", r.InAnEngine[3].Latency, 3.5*refresh, 20)
	simtest.Near(t, "the best lead", r.BestLead, 4380, 20)
	simtest.Near(t, "the limit", r.Limit, r.BestLead+refresh/2, 1)
	for _, loop := range r.OwnWindow {
		if loop.Latency < r.Limit || loop.Latency > 1.5*refresh {
			t.Errorf("%+v; want a latency from the limit to that of a whole refresh's lead", loop)
		}
	}
	_, text, _ := invoke("simulate " + flags)
	for _, loop := range append(r.InAnEngine, r.OwnWindow...) {
		simtest.Equal(t, loop.Name+" is in the table", strings.Contains(text, "\n  "+loop.Name+" "), true)
	}
}

func TestAnInterruptedComparisonPlaysNoMoreLoops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	simtest.Must(t, (&simulateCommand{Display: rateFlag{takt.Hz(60)}}).compare(ctx, &out))
	simtest.Equal(t, "takt is in the table", strings.Contains(out.String(), "takt"), false)
}

func TestMeaninglessDisplayFlagsAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--host":                                   "need --display",
		"--depth 2":                                "need --display",
		"--gpu 1ms":                                "need --display",
		"--feedback --replay x":                    "need --display",
		"--compare":                                "need --display",
		"--display 60 --depth 0":                   "--depth is 0; want from 1 to 8",
		"--display 60 --depth 9":                   "--depth is 9",
		"--display 60 --gpu -1ms":                  "--gpu is -1ms; want from 0s",
		"--display 60 --host --vblank":             "want one of them",
		"--display 60 --host --preset xna2":        "has its own pacing",
		"--display 60 --feedback --preset server":  "never waits for the display",
		"--low-latency --preset destiny":           "does nothing with --preset destiny",
		"--low-latency --policy variable":          "does nothing with --policy variable",
		"--low-latency --scale 2":                  "does nothing with --scale 2",
		"--display 60 --compare --replay x":        "does not go with",
		"--display 60 --compare --low-latency":     "chooses its own loops",
		"--display 60 --compare --frame-rate 30":   "chooses its own loops",
		"--display 60 --compare --record x":        "chooses its own loops",
		"--display 5000 --compare":                 "want from 10 to 1000 Hz",
		"--display 60 --compare --tick-rate 120":   "want at most the display's 60Hz",
		"--display 60 --compare --draw 16ms":       "add up to 16ms; want under 15.151ms",
		"--display 60 --compare --duration 10ms":   "--duration is 10ms; want from 1s to 4h37m46s",
		"--display 60 --compare --duration 10000h": "want from 1s to 4h37m46s",
	} {
		if status, stdout, stderr := invoke("simulate " + flags); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %q, %q; want exit 2 and %q", flags, status, stdout, stderr, want)
		}
	}
}
