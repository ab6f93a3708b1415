package logreport

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

// recordShown runs 100 frames at 50 Hz. Each reaches the screen 20 ms after its start, but from the 60th on it takes 40.
func recordShown(t *testing.T, pacing takt.Pacing) string {
	path, sim := filepath.Join(t.TempDir(), "run.takt"), clock.NewSim(clock.SimConfig{})
	cfg := takt.Config{TickRate: takt.Hz(50), Pacing: pacing, Clock: sim}
	cfg.Vblank.Display = simdisplay.New(sim, takt.Hz(50), 0)
	recorder, err := capture.Create(path, capture.Config{Loop: cfg})
	simtest.Must(t, err)
	cfg.Observers = []takt.Observer{recorder}
	loop, err := takt.New(cfg)
	simtest.Must(t, err)
	for frame := range loop.Frames(t.Context()) {
		at := sim.Now() + time.Duration(1+frame.Index/60)*20*time.Millisecond
		sim.At(at-time.Millisecond, func() { loop.Presented(frame.Index, at) })
		if frame.Index == 100 {
			break
		}
	}
	simtest.Must(t, recorder.Close())
	return path
}

func TestScreenFigures(t *testing.T) {
	path := recordShown(t, takt.PaceVblank)
	checkFigures(t, streamsOf(t, path)[0], map[string]float64{"to_screen_p50_ms": 20, "to_screen_p99_ms": 40, "refreshes": 98, "missed_refreshes": 1})
	const rows = "to screen median 20.000 ms to screen p99 40.000 ms refreshes 98 missed refreshes 1 "
	if text := mustRun(t, path); !strings.Contains(strings.Join(strings.Fields(text), " "), rows) {
		t.Errorf("the table is\n%s\nwant %s", text, rows)
	}
}

// The report of frame 60 is in the row of frame 62.
func TestAShowReportStaysWithTheFrameThatItIsAbout(t *testing.T) {
	path := recordShown(t, takt.PaceVblank)
	checkFigures(t, streamsOf(t, path, "--to=1.2s")[0], map[string]float64{"frames": 60, "refreshes": 60, "missed_refreshes": 1})
	checkFigures(t, streamsOf(t, path, "--from=1.2s")[0], map[string]float64{"to_screen_p50_ms": 40, "refreshes": 38, "missed_refreshes": 0})
}

func TestUnknownScreenFiguresAreLeftOut(t *testing.T) {
	for _, c := range []struct {
		path             string
		times, refreshes bool
	}{{recordShown(t, takt.PaceVblank), true, true}, {recordShown(t, takt.PaceCapped), true, false}, {record(t, 0), false, false}, {twoProcesses, false, false}} {
		for form, text := range map[string]string{
			"text": mustRun(t, c.path), "JSON": strings.ReplaceAll(mustRun(t, c.path, "--json"), "_", " "), "HTML": exported(t, "--html", c.path),
		} {
			simtest.Equal(t, form+" has the times", strings.Contains(text, "to screen p99"), c.times)
			simtest.Equal(t, form+" has the refreshes", strings.Contains(text, "missed refreshes"), c.refreshes)
		}
	}
}
