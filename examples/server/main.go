// Command server runs an arena shooter: many matches on one fleet, players over UDP,
// shots judged by what the shooter saw, metrics for Prometheus, and a clean stop on SIGTERM.
//
//	cd examples/server
//	go run .
//	go run ./client             # in a second terminal
//	go run ./client -picture    # in a third
//	curl http://127.0.0.1:7778/metrics
//
// With -rewind 0 the same bots miss. It listens on loopback unless told otherwise.
// It knows players only by address: a real server must authenticate their packets.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/takt/takt/fleet"
)

const (
	maxMatches = 10_000
	maxRewind  = time.Second
	grace      = 5 * time.Second
)

func main() {
	gameAddress := flag.String("listen", "127.0.0.1:7777", "UDP address for players")
	metricsAddress := flag.String("metrics", "127.0.0.1:7778", "HTTP address for /metrics")
	matches := flag.Int("matches", 100, "how many matches to run")
	rewind := flag.Duration("rewind", 400*time.Millisecond, "how far in the past a shot may be judged; 0 turns it off")
	flag.Parse()
	log.SetFlags(0)
	switch {
	case *matches < 1 || *matches > maxMatches:
		log.Fatalf("-matches is %d; want from 1 to %d", *matches, maxMatches)
	case *rewind < 0 || *rewind > maxRewind:
		log.Fatalf("-rewind is %v; want from 0 to %v", *rewind, maxRewind)
	}
	if err := run(*gameAddress, *metricsAddress, *matches, *rewind); err != nil {
		log.Fatal(err)
	}
}

func run(gameAddress, metricsAddress string, matchCount int, rewind time.Duration) error {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return err
	}
	socket, err := net.ListenPacket("udp", gameAddress)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	conn, count := socket.(*net.UDPConn), newCounters()
	players, err := newServer(f, matchCount, rewind, count, func(to netip.AddrPort, data []byte) {
		if _, err := conn.WriteToUDPAddrPort(data, to); err != nil {
			count.ioError.Inc()
		}
	})
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	listener, err := net.Listen("tcp", metricsAddress)
	if err != nil {
		return errors.Join(fmt.Errorf("-metrics: %w", err), conn.Close())
	}
	metrics := newMetricsServer(f, count)

	ended := make(chan error, 2)
	go func() { ended <- f.Run(context.Background()) }()
	go func() { ended <- metrics.Serve(listener) }()
	go players.receive(conn)
	fmt.Printf("%d matches on udp %v, metrics on http://%v/metrics\n", matchCount, conn.LocalAddr(), listener.Addr())

	select {
	case <-signalled.Done():
	case err = <-ended:
	}
	stop() // a second signal now kills the process

	// The socket and the metrics stay open until the running ticks have finished.
	deadline, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	err = errors.Join(err, f.Shutdown(deadline), conn.Close(), metrics.Close())
	stats := f.Stats()
	fmt.Printf("stopped after %d ticks, with %d dropped\n", stats.Ticks, stats.DroppedTicks)
	return err
}
