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
	left, stayed, arrived, tickOutOfOrder, timerOffTick       prometheus.Counter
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
	moves := family("arena_moves_total", "Attempts to move a match, by what came of them.")
	faults := family("arena_faults_total", "Ticks and timers that did not run when they should have.")
	return &counters{
		registry: registry,
		answered: packets("answered"), joined: packets("joined"), queued: packets("queued"),
		matchFull: packets("match_full"), matchBusy: packets("match_busy"), notSeated: packets("not_seated"),
		badToken: packets("bad_token"), noSuchMatch: packets("no_such_match"),
		malformed: packets("malformed"), ioError: packets("io_error"),
		inputInTime: inputs("in_time"), inputMissing: inputs("missing"),
		hit: shots("hit"), miss: shots("miss"),
		left: moves("left"), stayed: moves("stayed"), arrived: moves("arrived"),
		tickOutOfOrder: faults("tick_out_of_order"), timerOffTick: faults("timer_off_tick"),
	}
}

func (c *counters) handler(f *fleet.Fleet) http.Handler {
	c.registry.MustRegister(taktprom.NewFleetCollector("matches", f))
	return promhttp.HandlerFor(c.registry, promhttp.HandlerOpts{})
}
