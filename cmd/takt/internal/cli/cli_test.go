//go:build !takt_profile

package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
)

func invoke(args string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = Main(strings.Fields(args), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

// result spells out the JSON keys, so that renaming one fails a test.
type result struct {
	Frames        int            `json:"frames"`
	Ticks         int            `json:"ticks"`
	DroppedTicks  int            `json:"dropped_ticks"`
	RealSeconds   float64        `json:"real_seconds"`
	GameSeconds   float64        `json:"game_seconds"`
	UIMillis      float64        `json:"ui_ms"`
	FPS           float64        `json:"fps"`
	Headroom      float64        `json:"headroom"`
	TicksPerFrame map[string]int `json:"ticks_per_frame"`
	TickLate      struct {
		P50, P99, Max float64
	} `json:"tick_late_us"`
	OnTime     float64        `json:"on_time"`
	LateFrames map[string]int `json:"late_frames"`
}

func summaryOf(t *testing.T, args string) (r result) {
	t.Helper()
	status, stdout, stderr := invoke(args + " --json")
	if status != 0 {
		t.Fatalf("takt %s: exit %d: %s", args, status, stderr)
	}
	simtest.Must(t, json.Unmarshal([]byte(stdout), &r))
	return r
}

func TestSimulateAnHour(t *testing.T) {
	r := summaryOf(t, "simulate --duration 1h")
	simtest.Equal(t, "counts", [4]int{r.Frames, r.Ticks, r.DroppedTicks, r.TicksPerFrame["1"]}, [4]int{216_000, 216_000, 0, 216_000})
	simtest.Equal(t, "clocks", [3]float64{r.RealSeconds, r.GameSeconds, r.UIMillis}, [3]float64{3600, 3600, 3_600_000})
	simtest.Equal(t, "figures", [4]float64{r.FPS, r.Headroom, r.TickLate.Max, r.OnTime}, [4]float64{60, 1, 0, 1})
}

func TestSimulateDestiny(t *testing.T) {
	const destiny = "simulate --preset destiny --duration 60s "
	r := summaryOf(t, destiny)
	simtest.Equal(t, "frames with one tick", [2]int{r.Frames, r.TicksPerFrame["1"]}, [2]int{1799, 1799})
	simtest.Near(t, "UI speed", r.UIMillis/r.RealSeconds/1000, 0.989, 0.0005)

	r = summaryOf(t, destiny+"--update 50ms")
	simtest.Near(t, "ticks a second", float64(r.Ticks)/r.RealSeconds, 20, 0.01)

	simtest.Equal(t, "ticks after a stall, with the fixed clock", summaryOf(t, destiny+"--stall 5s:200ms").Ticks, 1794)
	r = summaryOf(t, destiny+"--policy queue --stall 5s:200ms")
	simtest.Equal(t, "ticks after a stall, queued", [2]int{r.Ticks, r.DroppedTicks}, [2]int{1798, 0})

	simtest.Near(t, "frames a second with another wait", summaryOf(t, destiny+"--wait balanced").FPS, 1e6/33366.0, 1e-9)
	simtest.Equal(t, "UI clock at 2,000", summaryOf(t, "simulate --preset destiny --duration 6s --frame-rate 2000").UIMillis, 0)
	simtest.Equal(t, "the default's", summaryOf(t, "simulate --duration 6s --frame-rate 2000").UIMillis, 6000)
	simtest.Near(t, "frames a second on vblank", summaryOf(t, destiny+"--vblank --display 60000/1001").FPS, 29.970, 0.001)
}

func TestSimulateXNA(t *testing.T) {
	for preset, fps := range map[string]float64{"xna1": 200, "xna2": 60, "profile": 64.5} {
		r := summaryOf(t, "simulate --update 15ms --draw 0.5ms --preset "+preset)
		simtest.Near(t, preset+" frames a second", r.FPS, fps, fps/200)
		simtest.Near(t, preset+" headroom", r.Headroom, 0.07, 1e-6)
	}
	const vsync = "simulate --update 3ms --draw 5ms --display 75 --preset "
	v1, v2 := summaryOf(t, vsync+"xna1"), summaryOf(t, vsync+"xna2")
	simtest.Near(t, "xna1 frames a second", v1.FPS, 75, 0.1)
	simtest.Near(t, "xna1 lateness", v1.TickLate.P99, 10_000, 100)
	simtest.Equal(t, "xna2", [2]float64{v2.FPS, v2.TickLate.Max}, [2]float64{60, 0})
	simtest.Near(t, "profile ignores vsync", summaryOf(t, vsync+"profile").FPS, 125, 0.1)
}

func TestSimulateFlags(t *testing.T) {
	for flags, want := range map[string][3]int{ // frames, ticks, dropped
		"--preset server --tick-rate 20":              {0, 200, 0},
		"--scale 0.5":                                 {600, 300, 0},
		"--stall 1s:1s --stall 5s:1s":                 {482, 510, 90},
		"--stall 1s:1s --max-backlog off":             {541, 600, 0},
		"--stall 1s:1s --max-backlog 500ms":           {541, 570, 30},
		"--oversleep 2ms --seed 3 --wait eco":         {600, 600, 0},
		"--tick-rate 1h":                              {0, 0, 0},
		"--frame-rate 30 --policy one-per-frame":      {300, 300, 0},
		"--tick-rate 1000 --frame-rate 60 --scale 50": {600, 500_000, 0},
	} {
		r := summaryOf(t, "simulate --duration 10s "+flags)
		simtest.Equal(t, flags, [3]int{r.Frames, r.Ticks, r.DroppedTicks}, want)
		simtest.Equal(t, flags+": real time", r.RealSeconds, 10)
	}
	simtest.Equal(t, "late frames", summaryOf(t, "simulate --stall 1s:1s").LateFrames["stall"], 1)
}

func TestBadUsageExitsTwoAndNamesTheValueAndTheRange(t *testing.T) {
	for args, want := range map[string]string{
		"run --tick-rate 0":                                        `"0" is out of range; want from 1/3600 Hz`,
		"run --tick-rate -60":                                      `"-60" is out of range`,
		"run --tick-rate=":                                         `"" is not a rate`,
		"simulate --frame-rate 1e99":                               `"1e99" is not a rate; want`,
		"simulate --preset doom":                                   `"profile" but got "doom"`,
		"simulate --policy fast":                                   `"fast"; want one of catch-up`,
		"simulate --wait busy":                                     `"busy"; want one of balanced`,
		"simulate --scale -1":                                      "scale is -1; want from 0",
		"simulate --scale NaN":                                     "scale is NaN",
		"simulate --update -1ms":                                   "--update is -1ms; want from 0s",
		"simulate --duration 0":                                    "--duration is 0s; want from 1µs",
		"simulate --max-backlog 0":                                 `"0" is no limit; want`,
		"simulate --stall 5s":                                      `"5s" is no stall; want AT:LENGTH`,
		"simulate --vblank":                                        "needs --display",
		"simulate --replay x --stall 1s:1s":                        "does not go with",
		"simulate --tick-rate 1us --duration 1h":                   "want at most 3e+08",
		"simulate --preset xna1 --duration 1h":                     "give --draw a cost",
		"simulate --max-backlog off --stall 1s:80000h":             "want at most 3e+08",
		"simulate --preset destiny --tick-rate 30 --frame-rate 60": "one interval for both",
		"bench --rate 1":                                           "--rate is 1Hz; want from 10",
		"bench --window --rate 10000":                              "--window needs 300µs",
		"bench --only nothing":                                     `--only is "nothing"; want`,
		"run --frames 3":                                           "unknown flag --frames",
		"help dance":                                               "unexpected argument dance",
		"dance":                                                    "unexpected argument dance",
	} {
		if status, stdout, stderr := invoke(args); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("takt %s: exit %d, %q, %q; want exit 2 and %q", args, status, stdout, stderr, want)
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	for args, want := range map[string]string{"": "simulate", "simulate --help": "--oversleep", "report --help": "--max-p99", "--version": "takt "} {
		if status, stdout, stderr := invoke(args); status != 0 || stderr != "" || !strings.Contains(stdout, want) {
			t.Errorf("takt %s: exit %d, %q, %q; want %q", args, status, stdout, stderr, want)
		}
	}
}

func TestHelpCommandIsTheHelpFlag(t *testing.T) {
	for _, command := range []string{"", "run", "simulate", "report", "bench", "bench wait", "bench fleet", "help"} {
		_, want, _ := invoke(command + " --help")
		status, stdout, stderr := invoke("help " + command)
		if status != 0 || stderr != "" || stdout != want || !strings.HasPrefix(stdout, "Usage: takt "+command) {
			t.Errorf("takt help %s: exit %d, %q, %q; want %q", command, status, stdout, stderr, want)
		}
	}
}

func TestRunEveryPresetOnTheRealClock(t *testing.T) {
	for _, preset := range []string{"default", "server", "destiny", "xna1", "xna2", "profile"} {
		r := summaryOf(t, "run --duration 100ms --update 100us --draw 1ms --preset "+preset)
		if r.Ticks == 0 || r.RealSeconds < 0.1 || (r.Frames == 0) != (preset == "server") {
			t.Errorf("%s: %+v", preset, r)
		}
	}
}

func TestInterruptedRunStillGivesItsSummary(t *testing.T) {
	for _, s := range []scenario{{}, {Update: time.Hour}, {Stall: []stall{{0, time.Hour}}}} {
		s.Duration = new(time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		var out strings.Builder
		simtest.Must(t, (&runCommand{Scenario: s}).run(ctx, &out, io.Discard))
		cancel()
		if !strings.Contains(out.String(), "waiting cost") {
			t.Errorf("no summary in %q", &out)
		}
	}
}

func TestRecordReplayAndReport(t *testing.T) {
	t.Chdir(t.TempDir())
	live := summaryOf(t, "simulate --duration 10s --scale 2 --update 1ms --stall 2s:1s --record run.takt")
	replayed := summaryOf(t, "simulate --replay run.takt")
	simtest.Equal(t, "replay", [3]int{replayed.Frames, replayed.Ticks, replayed.DroppedTicks}, [3]int{live.Frames, live.Ticks, live.DroppedTicks})
	simtest.Equal(t, "dropped with no limit", summaryOf(t, "simulate --replay run.takt --max-backlog off").DroppedTicks, 0)

	for args, want := range map[string]int{
		"report run.takt --max-p99 18ms --min-headroom 20%": 0,
		"report run.takt --min-headroom 99%":                1,
		"report missing.takt":                               1,
		"simulate --replay missing.takt":                    1,
		"simulate --record no/such/folder.takt":             1,
		"simulate --replay run.takt --record run.takt":      2,
	} {
		status, _, _ := invoke(args)
		simtest.Equal(t, args, status, want)
	}
}

func TestASimulatedRecordingNeverBlamesTheRealCollector(t *testing.T) {
	t.Chdir(t.TempDir())
	var collecting sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	collecting.Go(func() {
		for ctx.Err() == nil {
			runtime.GC()
		}
	})
	summaryOf(t, "simulate --duration 5m --oversleep 4ms --record run.takt")
	stop()
	collecting.Wait()
	recording, err := os.ReadFile("run.takt")
	simtest.Must(t, err)
	simtest.Equal(t, "it blames a late wake", strings.Contains(string(recording), ",oversleep,"), true)
	simtest.Equal(t, "frames blamed on the collector", strings.Count(string(recording), ",gc,"), 0)
}

func TestReplayComparesPolicies(t *testing.T) {
	log := filepath.Join(t.TempDir(), "frames.txt")
	simtest.Must(t, os.WriteFile(log, []byte("10\n10\n500\n10\n"), 0o600))
	for policy, want := range map[string][2]int{"catch-up": {28, 25}, "one-per-frame": {4, 0}, "variable": {4, 25}} {
		r := summaryOf(t, "simulate --tick-rate 100 --replay "+log+" --policy "+policy)
		simtest.Equal(t, policy, [2]int{r.Ticks, r.DroppedTicks}, want)
		simtest.Equal(t, "real time", r.RealSeconds, 0.53)
	}
}

func TestBenchMeasuresEveryStrategy(t *testing.T) {
	status, stdout, stderr := invoke("bench --rate 500 --duration 20ms --json")
	var results struct {
		Cases []struct {
			Strategies []struct {
				Name   string
				Frames int
				Late   struct{ P50 float64 } `json:"late_us"`
			}
		}
	}
	if err := json.Unmarshal([]byte(stdout), &results); status != 0 || err != nil || len(results.Cases[0].Strategies) < 8 {
		t.Fatalf("exit %d, %v: %s%s", status, err, stdout, stderr)
	}
	for _, s := range results.Cases[0].Strategies {
		if s.Frames != 10 || s.Late.P50 < -20 || s.Late.P50 > 10e6 {
			t.Errorf("%+v", s)
		}
	}
}
