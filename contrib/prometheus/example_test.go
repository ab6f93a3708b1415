package taktprom_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/takt/takt"
	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/fleet"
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

	page := httptest.NewRecorder()
	metrics.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "takt_fleet_lo") {
			fmt.Print(line)
		}
	}
	// Output:
	// takt_fleet_load{fleet="matches"} 0.1
	// takt_fleet_loops{fleet="matches"} 1
}
