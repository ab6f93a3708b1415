package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	taktprom "github.com/takt/takt/contrib/prometheus"
)

// counters are all made at the start, so nothing that a client sends can become a label.
type counters struct {
	registry *prometheus.Registry

	malformed, badToken, dropped         prometheus.Counter
	inputInTime, inputMissing, hit, miss prometheus.Counter
}

func newCounters() *counters {
	registry := prometheus.NewRegistry()
	family := func(name, help string) func(...string) prometheus.Counter {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"outcome"})
		registry.MustRegister(vector)
		return vector.WithLabelValues
	}
	packets := family("arena_unserved_packets_total", "Packets that were not served, by the reason.")
	inputs := family("arena_inputs_total", "Ticks of each player, by whether the input had come.")
	shots := family("arena_shots_total", "Shots fired.")
	return &counters{
		registry:  registry,
		malformed: packets("malformed"), badToken: packets("bad_token"), dropped: packets("dropped"),
		inputInTime: inputs("in_time"), inputMissing: inputs("missing"),
		hit: shots("hit"), miss: shots("miss"),
	}
}

func (s *server) metrics() http.Handler {
	s.count.registry.MustRegister(taktprom.NewFleetCollector("matches", s.fleet), taktprom.NewDurableCollector("matches", s.host))
	return promhttp.HandlerFor(s.count.registry, promhttp.HandlerOpts{})
}
