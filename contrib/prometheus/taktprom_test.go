package taktprom_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/fleet"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scrape serves the collectors, and reads the page back with Prometheus's parser.
func scrape(t *testing.T, collectors ...prometheus.Collector) model.Vector {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	if problems := must(testutil.GatherAndLint(registry)); len(problems) > 0 {
		t.Errorf("lint: %v", problems)
	}
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))

	var samples model.Vector
	var parser expfmt.TextParser
	for _, family := range must(parser.TextToMetricFamilies(page.Body)) {
		samples = append(samples, must(expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family))...)
	}
	return samples
}

func expect(t *testing.T, samples model.Vector, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for _, sample := range samples {
		got[sample.Metric.String()] = float64(sample.Value)
	}
	for series, value := range want {
		if actual, ok := got[series]; !ok || math.Abs(actual-value) > 1e-6 {
			t.Errorf("%s = %v (present: %t); want %v", series, actual, ok, value)
		}
	}
}

func TestFleetMetricsSayWhatHappened(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{Oversleep: []time.Duration{300 * time.Microsecond}})
	f := must(fleet.New(fleet.Config{Clock: sim, Report: func(fleet.Incident) {}}))
	must(f.Add(fleet.LoopConfig{TickRate: takt.Hz(100), Tick: func(fleet.Tick) error { sim.Advance(time.Millisecond); return nil }}))
	must(f.Add(fleet.LoopConfig{TickRate: takt.Hz(100), Tick: func(fleet.Tick) error { panic("lost") }}))
	must(f.Add(fleet.LoopConfig{Tick: func(fleet.Tick) error { return nil }})).Pause()
	lobby := must(f.Add(fleet.LoopConfig{Tick: func(fleet.Tick) error { return nil }}))
	lobby.SleepUntil(1000)
	_ = lobby.Post(func() {})

	var samples model.Vector
	ctx, cancel := context.WithCancel(t.Context())
	sim.At(1005*time.Millisecond, func() {
		samples = scrape(t, taktprom.NewFleetCollector("eu", f))
		cancel()
	})
	_ = f.Run(ctx)

	expect(t, samples, map[string]float64{
		`takt_fleet_load{fleet="eu"}`:                                       0.1,
		`takt_fleet_max_load{fleet="eu"}`:                                   0.8,
		`takt_fleet_loops{fleet="eu"}`:                                      3,
		`takt_fleet_sleeping_loops{fleet="eu"}`:                             1,
		`takt_fleet_calls_total{fleet="eu"}`:                                1,
		`takt_fleet_blocked_loops{fleet="eu"}`:                              0,
		`takt_fleet_blocked_seconds_total{fleet="eu"}`:                      0,
		`takt_fleet_incidents_total{fleet="eu", kind="saturated"}`:          0,
		`takt_fleet_paused_loops{fleet="eu"}`:                               1,
		`takt_fleet_ticks_total{fleet="eu"}`:                                101,
		`takt_fleet_dropped_ticks_total{fleet="eu"}`:                        0,
		`takt_fleet_late_ticks_total{fleet="eu"}`:                           0,
		`takt_fleet_hangs_total{fleet="eu"}`:                                0,
		`takt_fleet_full{fleet="eu"}`:                                       0,
		`takt_fleet_busy_seconds_total{fleet="eu"}`:                         0.1,
		`takt_fleet_incidents_total{fleet="eu", kind="panicked"}`:           1,
		`takt_fleet_incidents_total{fleet="eu", kind="slow"}`:               0,
		`takt_fleet_tick_lateness_seconds_bucket{fleet="eu", le="0.00025"}`: 0,
		`takt_fleet_tick_lateness_seconds_bucket{fleet="eu", le="0.0005"}`:  101,
		`takt_fleet_tick_lateness_seconds_sum{fleet="eu"}`:                  101 * 300e-6,
	})
}

func TestSeriesDoNotGrowWithTheFleet(t *testing.T) {
	f := must(fleet.New(fleet.Config{}))
	empty := len(scrape(t, taktprom.NewFleetCollector("eu", f)))
	for i := range 1000 {
		must(f.Add(fleet.LoopConfig{Name: fmt.Sprint("match ", i), Tick: func(fleet.Tick) error { return nil }}))
	}
	if full := len(scrape(t, taktprom.NewFleetCollector("eu", f))); empty != 87 || full != 87 {
		t.Errorf("%d series when empty and %d when full; want 87", empty, full)
	}
}

func TestLoopMetricsSayWhatHappened(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	frames := taktprom.NewFrameObserver("world")
	loop := must(takt.New(takt.Config{TickRate: takt.Hz(100), Pacing: takt.PaceServer, Clock: sim, Observers: []takt.Observer{frames}}))
	for frame := range loop.Frames(t.Context()) {
		for range frame.Ticks() {
			sim.Advance(3 * time.Millisecond)
		}
		if frame.LastTick == 50 {
			break
		}
	}
	expect(t, scrape(t, taktprom.NewLoopCollector("world", loop), frames), map[string]float64{
		`takt_loop_headroom{loop="world"}`:                              0.7,
		`takt_loop_tick_rate_hertz{loop="world"}`:                       100,
		`takt_loop_ticks_total{loop="world"}`:                           50,
		`takt_loop_simulated_seconds_total{loop="world"}`:               0.5,
		`takt_loop_running_slowly{loop="world"}`:                        0,
		`takt_loop_frame_work_seconds_bucket{le="0.002", loop="world"}`: 0,
		`takt_loop_frame_work_seconds_bucket{le="0.004", loop="world"}`: 50,
		`takt_loop_frame_lateness_seconds_count{loop="world"}`:          50,
	})
	if allocs := testing.AllocsPerRun(100, func() { frames.Observe(takt.Frame{}, takt.Timing{}) }); allocs != 0 {
		t.Errorf("Observe allocates %v times", allocs)
	}
}

func TestTicksCountFromTheFirstTickRun(t *testing.T) {
	for name, c := range map[string]struct {
		cfg         takt.Config
		firstScrape int64 // at this frame
		newRate     int64 // from this frame
	}{
		"saved index":                   {cfg: takt.Config{SavedTick: takt.Tick{Index: 1_000_001}}, firstScrape: 20, newRate: 30},
		"saved time":                    {cfg: takt.Config{SavedTick: takt.Tick{Index: 7, Time: time.Hour}}, firstScrape: 20, newRate: 30},
		"no tick in the first frame":    {cfg: takt.Config{SavedTick: takt.Tick{Index: 500}, FrameRate: takt.Hz(144)}, firstScrape: 1, newRate: 30},
		"variable from the first frame": {cfg: takt.Config{SavedTick: takt.Tick{Index: 500}, Policy: takt.Variable, FrameRate: takt.Hz(20)}, firstScrape: 1},
		"new game, new rate":            {firstScrape: 20, newRate: 10},
		"saved game, new rate":          {cfg: takt.Config{SavedTick: takt.Tick{Index: 500}}, firstScrape: 20, newRate: 10},
	} {
		t.Run(name, func(t *testing.T) {
			c.cfg.Clock = clock.NewSim(clock.SimConfig{})
			loop := must(takt.New(c.cfg))
			collector, run := taktprom.NewLoopCollector("world", loop), 0
			const series = `takt_loop_ticks_total{loop="world"}`
			expect(t, scrape(t, collector), map[string]float64{series: 0})
			for frame := range loop.Frames(t.Context()) {
				run += frame.TickCount
				if frame.Index >= c.firstScrape {
					expect(t, scrape(t, collector), map[string]float64{series: float64(run)})
				}
				if frame.Index == c.newRate {
					if err := loop.SetTickRate(takt.Hz(64)); err != nil {
						t.Fatal(err)
					}
				}
				if frame.Index == 40 {
					break
				}
			}
		})
	}
}

func TestNamesStayText(t *testing.T) {
	f := must(fleet.New(fleet.Config{}))
	for name, want := range map[string]model.LabelValue{
		"a\"} 1\nup{b=\"\\": "a\"} 1\nup{b=\"\\",
		"caf\xe9":           "caf\uFFFD",
		"東京":                "東京",
	} {
		for _, sample := range scrape(t, taktprom.NewFleetCollector(name, f), taktprom.NewFrameObserver(name)) {
			if got := sample.Metric["fleet"] + sample.Metric["loop"]; got != want {
				t.Fatalf("%q came back as %q; want %q", name, got, want)
			}
		}
	}
}

func TestLongNamesAreShortenedAndStayDistinct(t *testing.T) {
	f, long := must(fleet.New(fleet.Config{})), strings.Repeat("東", 1000)
	names := map[model.LabelValue]bool{}
	for _, sample := range scrape(t, taktprom.NewFleetCollector(long+"a", f), taktprom.NewFleetCollector(long+"b", f)) {
		name := sample.Metric["fleet"]
		names[name] = true
		if len(name) > 128 || !utf8.ValidString(string(name)) {
			t.Fatalf("label %q is too long or not UTF-8", name)
		}
	}
	if len(names) != 2 {
		t.Errorf("%d distinct names; want 2", len(names))
	}
}

func TestNilIsRefusedAtRegistration(t *testing.T) {
	for _, collector := range []prometheus.Collector{taktprom.NewFleetCollector("x", nil), taktprom.NewLoopCollector("x", nil)} {
		if err := prometheus.NewRegistry().Register(collector); err == nil || !strings.Contains(err.Error(), `named "x" is nil`) {
			t.Errorf("Register returned %v", err)
		}
	}
}

func TestTroubleHasSeriesOfItsOwn(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	f := must(fleet.New(fleet.Config{Clock: sim, Report: func(fleet.Incident) {}}))
	must(f.Add(fleet.LoopConfig{TickRate: takt.Hz(10), Reserve: 50 * time.Millisecond, MaxBacklog: time.Second, Tick: func(tick fleet.Tick) error {
		if tick.Index == 1 {
			sim.Advance(350 * time.Millisecond) // ticks 2 and 3 then begin 250 and 150 ms late
		}
		return nil
	}}))
	ctx, cancel := context.WithCancel(t.Context())
	var samples model.Vector
	sim.At(5*time.Second, func() {
		samples = scrape(t, taktprom.NewFleetCollector("eu", f))
		cancel()
	})
	_ = f.Run(ctx)
	expect(t, samples, map[string]float64{
		`takt_fleet_late_ticks_total{fleet="eu"}`: 2, `takt_fleet_hangs_total{fleet="eu"}`: 1, `takt_fleet_full{fleet="eu"}`: 1,
	})
}
