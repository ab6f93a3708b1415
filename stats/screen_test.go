package stats

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

// showFrames runs 100 frames at 50 Hz. Each reaches the screen 20 ms after its start, but from the 50th on it takes 40.
// If reports is set, the game tells the loop, which hears in time of the first 98.
func showFrames(t *testing.T, pacing takt.Pacing, reports bool) Summary {
	sim, monitor := clock.NewSim(clock.SimConfig{}), newMonitor(t, Config{})
	loop, err := takt.New(takt.Config{
		TickRate: takt.Hz(50), Pacing: pacing, Clock: sim, Observers: []takt.Observer{monitor},
		Vblank: takt.VblankConfig{Display: simdisplay.New(sim, takt.Hz(50), 0)},
	})
	simtest.Must(t, err)
	for frame := range loop.Frames(t.Context()) {
		if at := sim.Now() + time.Duration(1+frame.Index/50)*20*ms; reports {
			sim.At(at-ms, func() { loop.Presented(frame.Index, at) })
		}
		if frame.Index == 100 {
			break
		}
	}
	return monitor.Total()
}

func screenFigures(s Summary) string {
	return fmt.Sprint(s.ToScreen.Count, s.ToScreen.Min, s.ToScreen.Mean, s.ToScreen.Max, s.Refreshes, s.MissedRefreshes)
}

func TestScreenFiguresAreGivenOnlyWhereKnown(t *testing.T) {
	for _, c := range []struct {
		pacing        takt.Pacing
		reports       bool
		figures, keys string
	}{
		{takt.PaceVblank, true, "98 20ms 30ms 40ms 98 1", "ToScreen Refreshes MissedRefreshes"},
		{takt.PaceCapped, true, "98 20ms 30ms 40ms 0 0", "ToScreen"},
		{takt.PaceVblank, false, "0 0s 0s 0s 0 0", ""},
	} {
		s := showFrames(t, c.pacing, c.reports)
		simtest.Equal(t, "figures", screenFigures(s), c.figures)
		text, err := json.Marshal(s)
		simtest.Must(t, err)
		var keys []string
		for _, key := range []string{"ToScreen", "Refreshes", "MissedRefreshes"} {
			if strings.Contains(string(text), `"`+key+`"`) {
				keys = append(keys, key)
			}
		}
		simtest.Equal(t, "keys", strings.Join(keys, " "), c.keys)
	}
}

// reportFeeder gives frames of 20 ms, whose reports come all together with every 64th. Frame k takes k µs to the screen.
func reportFeeder(monitor *Monitor) func() {
	var index int64
	found := takt.Findings{Shown: make([]takt.Shown, 0, latestReport)}
	return func() {
		index++
		found.Frame, found.Shown = index, found.Shown[:0]
		for k := index - latestReport + 1; index%latestReport == 0 && k <= index; k++ {
			found.Shown = append(found.Shown, takt.Shown{Frame: k, Latency: time.Duration(k) * time.Microsecond, Refreshes: 2, Missed: 1})
		}
		monitor.Observe(takt.Frame{Index: index, Delta: 20 * ms, TickRate: takt.Hz(50), FrameRate: takt.Hz(50)}, takt.Timing{Findings: &found})
	}
}

func TestNoShowReportGoesUncountedHoweverOftenItIsRead(t *testing.T) {
	for _, every := range []int{1, 7, 300, 1000} {
		monitor := newMonitor(t, Config{RecentFrames: 100})
		feed := reportFeeder(monitor)
		for i := 1; i <= 640; i++ {
			feed()
			if i%every == 0 {
				monitor.Total()
			}
		}
		simtest.Equal(t, "all", screenFigures(monitor.Total()), "640 1µs 320.5µs 640µs 1280 640")
		simtest.Equal(t, "the last 100 frames", screenFigures(monitor.Recent(time.Hour)), "128 513µs 576.5µs 640µs 256 128")
		simtest.Equal(t, "the last frame", screenFigures(monitor.Recent(ms)), "64 577µs 608.5µs 640µs 128 64")
		simtest.Equal(t, "reports kept", monitor.recent.reports.Len(), 128)
		feed()
		simtest.Equal(t, "a frame with none", screenFigures(monitor.Recent(ms)), "0 0s 0s 0s 0 0")
	}
}

func TestShowReportsAllocateNothing(t *testing.T) {
	simtest.Equal(t, "allocations", simtest.Allocations(func() func() {
		feed := reportFeeder(newMonitor(t, Config{RecentFrames: 8}))
		frames := 1 // in the call that is not counted, which must not grow anything
		return func() {
			for range frames {
				feed()
			}
			frames = 1000
		}
	}), 0)
}
