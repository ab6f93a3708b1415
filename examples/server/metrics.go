package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/fleet"
)

// counters are all made at the start, so nothing that a client sends can become a label.
type counters struct {
	registry *prometheus.Registry

	answered, joined, queued, matchFull, matchBusy, notSeated prometheus.Counter
	badToken, noSuchMatch, malformed, ioError                 prometheus.Counter
	inputInTime, inputMissing, hit, miss                      prometheus.Counter
}

func newCounters() *counters {
	registry := prometheus.NewRegistry()
	family := func(name, help string) func(...string) prometheus.Counter {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"outcome"})
		registry.MustRegister(vector)
		return vector.WithLabelValues
	}
	packets := family("arena_packets_total", "Packets received, by what became of them, and failed sends.")
	inputs := family("arena_inputs_total", "Ticks of each player, by whether the input had come.")
	shots := family("arena_shots_total", "Shots fired.")
	return &counters{
		registry: registry,
		answered: packets("answered"), joined: packets("joined"), queued: packets("queued"),
		matchFull: packets("match_full"), matchBusy: packets("match_busy"), notSeated: packets("not_seated"),
		badToken: packets("bad_token"), noSuchMatch: packets("no_such_match"),
		malformed: packets("malformed"), ioError: packets("io_error"),
		inputInTime: inputs("in_time"), inputMissing: inputs("missing"),
		hit: shots("hit"), miss: shots("miss"),
	}
}

func newMetricsServer(f *fleet.Fleet, count *counters) *http.Server {
	count.registry.MustRegister(taktprom.NewFleetCollector("matches", f))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(count.registry, promhttp.HandlerOpts{}))
	return &http.Server{Handler: mux, ReadTimeout: grace, WriteTimeout: grace}
}
