package logreport

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

// record runs 100 frames of 20 ms, each with two ticks of 2 ms, a draw of 6 ms and
// a present of 3 ms. The 50th draw takes hitch longer.
func record(t *testing.T, hitch time.Duration) string {
	t.Helper()
	var file strings.Builder
	sim := clock.NewSim(clock.SimConfig{})
	cfg := takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Clock: sim}
	recorder, err := capture.NewRecorder(&file, capture.Config{Loop: cfg})
	if err != nil {
		t.Fatal(err)
	}
	cfg.Observers = []takt.Observer{recorder}
	loop, err := takt.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	for frame := range loop.Frames(t.Context()) {
		for range frame.Ticks() {
			sim.Advance(2 * time.Millisecond)
		}
		sim.Advance(6 * time.Millisecond)
		if frame.Index == 50 {
			sim.Advance(hitch)
		}
		loop.EndWork()
		sim.Advance(3 * time.Millisecond)
		if frame.Index == 100 {
			break
		}
	}
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return tempFile(t, "run.takt", file.String())
}

func TestSteadyRecording(t *testing.T) {
	path := record(t, 0)
	checkFigures(t, streamsOf(t, path)[0], map[string]float64{
		"frames": 100, "avg_fps": 50, "max_ms": 20, "ticks": 200, "dropped_ticks": 0, "lost_frames": 0,
		"update_p99_ms": 4, "draw_p99_ms": 6, "headroom": 0.5,
	})
	mustRun(t, path, "--min-headroom=50%", "--max-dropped-ticks=0")
	if _, _, err := run(path, "--min-headroom=0.51"); err == nil || !strings.Contains(err.Error(), "headroom is 50%") {
		t.Errorf("got %v, want the gate missed", err)
	}
	want := []traceEvent{
		{"frame", "X", 1, 1, 0, 20000}, {"update", "X", 1, 1, 0, 4000}, {"draw", "X", 1, 1, 4000, 6000},
		{"present", "X", 1, 1, 10000, 3000}, {"wait", "X", 1, 1, 13000, 7000},
	}
	if events := slicesOf(t, exported(t, "--trace", path)); len(events) != 500 || !slices.Equal(events[:5], want) {
		t.Errorf("%d slices, starting %v; want 500, starting %v", len(events), events[:5], want)
	}
	if got, want := exported(t, "--csv", path), "MsCPUBusy,MsInPresentAPI\n,,,0.0200000,20.000000,10.000000,3.000000\n"; !strings.Contains(got, want) {
		t.Errorf("the CSV starts %.200q, want %q", got, want)
	}
}

func TestRecordingOfAHitch(t *testing.T) {
	path := record(t, 487*time.Millisecond) // 50 ticks fall due, and the backlog holds 25
	stream := streamsOf(t, path)[0]
	checkFigures(t, stream, map[string]float64{"max_ms": 500, "dropped_ticks": 25, "headroom": 0.5 - 0.487/2})
	if worst := strings.Join(strings.Fields(string(stream["worst_frames"])), ""); !strings.HasPrefix(worst,
		`[{"frame":50,"at_seconds":0.98,"ms":500,"mostly":"draw","cause":"draw","tick":100},{"frame":51,"at_seconds":1.48,"ms":59,"mostly":"update","cause":"update","tick":125}`) {
		t.Errorf("worst frames are %s", worst)
	}
	slicesOf(t, exported(t, "--trace", path))
}

func TestGatesDistrustARecordingWithLostFrames(t *testing.T) {
	path := tempFile(t, "lost.takt", strings.Replace(contentOf(t, record(t, 0)), "# end", "# lost 3\n# end", 1))
	if _, warnings, err := run(path, "--max-p99=1s"); err == nil || !strings.Contains(err.Error(), "lost 3 frames") || !strings.Contains(warnings, "3 frames were lost") {
		t.Errorf("got %v, with warnings %q", err, warnings)
	}
}

func TestARecordingInAnEngineNamesTheHostAndFollowsTheScale(t *testing.T) {
	path, sim := filepath.Join(t.TempDir(), "run.takt"), clock.NewSim(clock.SimConfig{})
	cfg := takt.Config{TickRate: takt.Hz(50), Pacing: takt.PaceHost, Clock: sim}
	recorder, err := capture.Create(path, capture.Config{Loop: cfg})
	simtest.Must(t, err)
	cfg.Observers = []takt.Observer{recorder}
	loop, err := takt.New(cfg)
	simtest.Must(t, err)
	simtest.Must(t, loop.SetScale(4))
	for k := range time.Duration(100) {
		frame, err := loop.Next(t.Context())
		simtest.Must(t, err)
		for range frame.Ticks() {
			sim.Advance(time.Millisecond)
		}
		loop.EndWork()
		sim.Advance((k+1)*20*time.Millisecond - sim.Now())
	}
	simtest.Must(t, errors.Join(loop.Close(), recorder.Close()))

	stream := streamsOf(t, path)[0]
	checkFigures(t, stream, map[string]float64{"frames": 100, "headroom": 0.8})
	simtest.Equal(t, "worst frames that are mostly the host's", strings.Count(string(stream["worst_frames"]), `"host"`), 10)
}
