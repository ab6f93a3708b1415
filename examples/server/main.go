// Command server is a dedicated game server: many matches on one fleet, players
// over UDP, metrics for Prometheus, and a clean stop on SIGTERM.
//
//	cd examples/server
//	go run .
//	go run ./client    # in another terminal
//	curl http://127.0.0.1:7778/metrics
//
// It listens on loopback unless told otherwise. It has no idea who its players
// are: a real server must authenticate their packets.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/takt/takt"
	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

const (
	maxMatches = 100_000
	tickCost   = 2 * time.Microsecond // kept in reserve for each lobby
	grace      = 5 * time.Second
)

func main() {
	gameAddress := flag.String("listen", "127.0.0.1:7777", "UDP address for players")
	metricsAddress := flag.String("metrics", "127.0.0.1:7778", "HTTP address for /metrics")
	matches := flag.Int("matches", 100, "how many matches to run")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*gameAddress, *metricsAddress, *matches); err != nil {
		log.Fatal(err)
	}
}

func run(gameAddress, metricsAddress string, matchCount int) error {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return err
	}
	matches, err := admit(f, matchCount)
	if err != nil {
		return err
	}
	conn, err := net.ListenPacket("udp", gameAddress)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	listener, err := net.Listen("tcp", metricsAddress)
	if err != nil {
		return errors.Join(fmt.Errorf("-metrics: %w", err), conn.Close())
	}
	players := &receiver{conn: conn.(*net.UDPConn), fleet: f, matches: matches, outcomes: newOutcomes()}
	metrics := newMetricsServer(taktprom.NewFleetCollector("matches", f), players.outcomes)

	ended := make(chan error, 2)
	go func() { ended <- f.Run(context.Background()) }()
	go func() { ended <- metrics.Serve(listener) }()
	go players.run()
	fmt.Printf("%d matches on udp %v, metrics on http://%v/metrics\n", matchCount, conn.LocalAddr(), listener.Addr())

	select {
	case <-signalled.Done():
	case err = <-ended:
	}
	stop() // a second signal now kills the process

	// Take no more input, let the running ticks finish, and serve metrics to the last.
	deadline, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	err = errors.Join(err, conn.Close(), f.Shutdown(deadline), metrics.Close())
	stats := f.Stats()
	fmt.Printf("stopped after %d ticks, with %d dropped\n", stats.Ticks, stats.DroppedTicks)
	return err
}

// admit starts the matches, unless there are more than this machine can tick.
func admit(f *fleet.Fleet, count int) ([]match, error) {
	if count < 1 || count > maxMatches {
		return nil, fmt.Errorf("-matches is %d; want from 1 to %d", count, maxMatches)
	}
	matches := make([]match, count)
	for i := range matches {
		m := &matches[i]
		m.players = map[netip.AddrPort]int64{}
		var err error
		m.loop, err = f.Admit(fleet.LoopConfig{Name: fmt.Sprint("match ", i), TickRate: takt.Hz(wire.TickHz), Reserve: tickCost, Tick: m.tick})
		if err != nil {
			return nil, fmt.Errorf("-matches is %d, but there is room for %d: %w", count, i, err)
		}
	}
	return matches, nil
}

func newMetricsServer(collectors ...prometheus.Collector) *http.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors...)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return &http.Server{Handler: mux, ReadTimeout: grace, WriteTimeout: grace}
}
