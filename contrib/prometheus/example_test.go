package taktprom_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
)

func Example() {
	f, err := fleet.New(fleet.Config{Workers: 2})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(taktprom.NewFleetCollector("matches", f))
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	step := func(fleet.Tick) error { return nil }
	if _, err := f.Admit(fleet.LoopConfig{TickRate: takt.Hz(50), Cost: 4 * time.Millisecond, Tick: step}); err != nil {
		log.Fatal(err)
	}

	printSeries(metrics, "takt_fleet_lo")
	// Output:
	// takt_fleet_load{fleet="matches"} 0.1
	// takt_fleet_loops{fleet="matches"} 1
}

func ExampleNewDurableCollector() {
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		log.Fatal(err)
	}
	type Game struct{}
	host, err := durable.New(f, durable.Config[Game]{
		Store: durabletest.NewStore(),
		Start: func(*durable.Match[Game]) fleet.LoopConfig {
			return fleet.LoopConfig{Tick: func(fleet.Tick) error { return nil }}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(taktprom.NewDurableCollector("matches", host))

	printSeries(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), "takt_durable_takeovers")
	// Output:
	// takt_durable_takeovers_total{fleet="matches"} 0
}

func ExampleNewLoopCollector() {
	frames := taktprom.NewFrameObserver("world") // optional: it adds histograms
	loop, err := takt.New(takt.Config{Pacing: takt.PaceServer, Observers: []takt.Observer{frames}, Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(taktprom.NewLoopCollector("world", loop), frames)
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	for frame := range loop.Frames(context.Background()) {
		if frame.GameTime >= time.Second {
			break
		}
	}
	printSeries(metrics, "takt_loop_ticks")
	printSeries(metrics, "takt_loop_frame_work_seconds_count")
	// Output:
	// takt_loop_ticks_total{loop="world"} 60
	// takt_loop_frame_work_seconds_count{loop="world"} 60
}

func printSeries(metrics http.Handler, prefix string) {
	page := httptest.NewRecorder()
	metrics.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, prefix) {
			fmt.Print(line)
		}
	}
}
