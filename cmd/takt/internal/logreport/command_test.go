package logreport

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/takt/takt/internal/report"
)

const twoProcesses = "../framelog/testdata/presentmon.csv"

var errUsage = errors.New("bad usage")

// run parses and runs a command line, as the takt command does.
func run(args ...string) (stdout, stderr string, err error) {
	var c Command
	if _, err := kong.Must(&c).Parse(args); err != nil {
		return "", "", errors.Join(errUsage, err)
	}
	var out, diagnostics strings.Builder
	err = c.Run(&out, &diagnostics)
	return out.String(), diagnostics.String(), err
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	stdout, _, err := run(args...)
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

// streamsOf runs with --json and returns each stream's keys.
func streamsOf(t *testing.T, args ...string) []map[string]json.RawMessage {
	t.Helper()
	var report struct{ Streams []map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(mustRun(t, append(args, "--json")...)), &report); err != nil {
		t.Fatal(err)
	}
	return report.Streams
}

// checkFigures compares to three decimals. A NaN in want stands for null.
func checkFigures(t *testing.T, stream map[string]json.RawMessage, want map[string]float64) {
	t.Helper()
	for key, value := range want {
		got := math.NaN()
		err := json.Unmarshal(stream[key], &got)
		if err != nil || math.IsNaN(got) != math.IsNaN(value) || math.Abs(got-value) > 0.00051 {
			t.Errorf("%s: %s is %s, want %v", stream["file"], key, stream[key], value)
		}
	}
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRealLogs(t *testing.T) {
	const folder = "../../../../../shared/captures/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("needs ../shared/captures")
	}
	for name, want := range map[string][4]float64{
		"presentmon_current_case0.csv":  {197, 41.007, 284.660, 2.841},
		"presentmon_v1_case0.csv":       {199, 40.858, 284.635, 2.841},
		"presentmon_v2_case0.csv":       {197, 41.008, 284.803, 2.755},
		"presentmon_2019_farcry.csv":    {1171, 76.757, 16.824, 29.488},
		"capframex_legacy_header.csv":   {2563, 286.251, 3.857, 250.951},
		"ocat_metroexodus.csv":          {2190, 98.437, 12.696, 73.595},
		"mangohud_0.6.8_vkcube60.csv":   {167, 57.945, 17.134, 15.076},
		"mangohud_0.6.8_glxgears60.csv": {160, 57.359, 38.309, 15.252},
	} {
		checkFigures(t, streamsOf(t, folder+name)[0],
			map[string]float64{"frames": want[0], "avg_fps": want[1], "p99_ms": want[2], "low_1pct_fps": want[3]})
		if _, warnings, _ := run(folder + name); strings.Contains(warnings, "warning") {
			t.Errorf("%s: %s", name, warnings)
		}
	}
}

// hitches is 200 frames in 2.05 s: 10 ms each, but for one of 50 ms and one of 20 ms.
func hitches(t *testing.T) string {
	steady := strings.Repeat("10\n", 99)
	return tempFile(t, "hitches.txt", steady+"50\n"+steady+"20\n")
}

func TestFigures(t *testing.T) {
	null := math.NaN()
	stream := streamsOf(t, hitches(t))[0]
	checkFigures(t, stream, map[string]float64{
		"frames": 200, "seconds": 2.05, "avg_fps": 200 / 2.05, "p50_ms": 10, "p99_ms": 10.1, "p99_9_ms": 44.03, "max_ms": 50,
		"low_1pct_fps": 37.5, "low_0_1pct_fps": 20, "low_1pct_time_fps": 20, "stutters": 1, "headroom": null, "not_displayed": null,
	})
	var worst []report.WorstFrame
	if err := json.Unmarshal(stream["worst_frames"], &worst); err != nil || len(worst) != 10 ||
		worst[0] != (report.WorstFrame{Frame: 100, At: 0.99, Time: 50}) || worst[1].Frame != 200 || worst[2].Frame != 1 {
		t.Errorf("worst frames are %v, %v", worst, err)
	}
	checkFigures(t, streamsOf(t, twoProcesses)[0], map[string]float64{
		"frames": 4, "not_displayed": 1, "displayed_p99_ms": 1039.666, "animation_error_ms": 2.0625,
	})
	zeros := tempFile(t, "zeros.txt", "0\n0\n")
	checkFigures(t, streamsOf(t, zeros, "--html", zeros+".html")[0], map[string]float64{"avg_fps": null, "p99_ms": 0})
}

func TestTablePutsFilesSideBySide(t *testing.T) {
	got := mustRun(t, twoProcesses, hitches(t), "--max-frame=2s")
	for _, want := range []string{
		"hitches.txt: It averages 97.56 frames a second, with 1 stutter; give --target to count late frames. The worst hitch took 50.0 ms, at 0.99 s (frame 100).\n",
		"file              presentmon.csv  hitches.txt    difference\nprocess          game.exe (4120)\nframes                         4          200          +196\n",
		"median                 16.875 ms    10.000 ms     -6.875 ms\n",
		"not displayed                  1            -             -\n",
		"overlay.exe (77)  0x2B0            2  10.00 fps  100.245 ms  9.98 fps\n",
		"1% low: from the mean",
		"\npass --max-frame 2000 ms: all 3 streams\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestProcessChoosesStreams(t *testing.T) {
	if streams := streamsOf(t, twoProcesses, "--process", "overlay"); len(streams) != 1 || string(streams[0]["process"]) != `"overlay.exe"` {
		t.Errorf("got %s", streams)
	}
	if _, _, err := run(twoProcesses, "--process", "x"); err == nil || !strings.Contains(err.Error(), "game.exe") {
		t.Errorf("got %v, want the processes listed", err)
	}
}

func TestGates(t *testing.T) {
	list, samples := hitches(t), tempFile(t, "m.csv", "fps,frametime,elapsed\n100,10,0\n100,10,500000000\n")
	for _, c := range []struct{ file, gate, failure string }{
		{list, "--max-p99=10.1ms", ""},
		{list, "--max-p99=10ms", "p99 is 10.1 ms"},
		{list, "--max-frame=50ms", ""},
		{list, "--max-frame=49ms", "longest is 50 ms"},
		{list, "--min-fps=97", ""},
		{list, "--min-fps=98", "average is 97.560976 fps"},
		{list, "--min-low=37.5", ""},
		{list, "--min-low=38", "1% low is 37.5 fps"},
		{list, "--max-stutters=0", "stutters is 1"},
		{list, "--min-frames=201", "frames is 200"},
		{list, "--min-headroom=20%", "cannot be evaluated: only a takt recording has headroom"},
		{list, "--max-dropped-ticks=0", "cannot be evaluated"},
		{samples, "--max-p99=1s", "cannot be evaluated: the log holds samples"},
		{twoProcesses, "--min-frames=3", "overlay.exe (77): frames is 2"},
	} {
		stdout, _, err := run(c.file, c.gate)
		if c.failure == "" && err != nil || c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%s: got %v, want %q", c.gate, err, c.failure)
		}
		if !strings.Contains(stdout, "average") {
			t.Errorf("%s: no table", c.gate)
		}
	}
}

func TestBadUsage(t *testing.T) {
	list := hitches(t)
	for want, args := range map[string][]string{
		"expected":               {},
		"missing unit":           {list, "--max-p99=18"},
		"--max-p99 is -1 ms":     {list, "--max-p99=-1ms"},
		"--min-fps is NaN":       {list, "--min-fps=NaN"},
		`"20" is not a share`:    {list, "--min-headroom=20"},
		"would overwrite":        {list, "--csv", list},
		"--trace out would over": {list, "--html", "./out", "--trace", "out"},
		"--to is 1s":             {list, "--from=2s", "--to=1s"},
		"--from is -1s":          {list, "--from=-1s"},
		"--unit must be":         {list, "--unit=min"},
		"--target":               {list, "--target=0"},
		"one input file":         {list, list, "--csv", "out"},
		"needs a file name":      {list, "--html=-"},
	} {
		if _, _, err := run(args...); !errors.Is(err, errUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", args, err, want)
		}
	}
}

func TestProgressSaysHowFarReadingHasGot(t *testing.T) {
	for size, want := range map[int64]string{4e6: "reading, 50% of 4 MB: log", 0: "reading, 2 MB: log"} {
		var got string
		p := progressReader{r: strings.NewReader(strings.Repeat("x", 4e6)), name: "log", size: size, show: func(status string) { got = status }}
		if _, err := io.ReadFull(&p, make([]byte, 2e6)); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
