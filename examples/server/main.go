// Command server runs an arena shooter: many matches on one fleet, players over UDP, shots judged by
// what the shooter saw, and metrics for Prometheus. Its matches outlive it: see server.go.
//
//	cd examples/server
//	go run .
//	go run ./client             # in a second terminal
//	go run ./client -picture    # in a third
//	curl http://127.0.0.1:7778/metrics    # or open http://127.0.0.1:7778/debug/takt/
//
// Kill the server and start it again, and the match goes on from arena.db. With -rewind 0 the same bots miss.
// Servers that share a Valkey or Redis are a cluster. Interrupt or kill the one that has the match:
//
//	export STORE_URL=redis://127.0.0.1:6379
//	go run .
//	go run . -listen 127.0.0.1:7787 -metrics 127.0.0.1:7788
//	go run ./client -server 127.0.0.1:7777,127.0.0.1:7787
//
// It listens on loopback unless told otherwise. Keep its HTTP address private.
// A real server must also know who its players are, and encrypt their packets.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/live"
)

const timeout = 5 * time.Second // for the store, the sidecar and HTTP clients

func main() {
	log.SetFlags(0)
	o, err := parseFlags()
	if err == nil {
		err = run(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	socket, err := net.ListenPacket("udp", o.listen)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	conn := socket.(*net.UDPConn)
	defer func() { _ = conn.Close() }()
	o.listen = conn.LocalAddr().String() // with the port that the system chose for 0
	public, err := o.publicAddress(ctx)
	if err != nil {
		return fmt.Errorf("-advertise: %w", err)
	}
	store, err := o.openStore(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }()
	s, err := newServer(o, store, public, func(to netip.AddrPort, data []byte) {
		_, _ = conn.WriteToUDPAddrPort(data, to) // a failure is one more lost packet
	})
	if err != nil {
		return err
	}
	private, err := s.serveHTTP(o.metrics)
	if err != nil {
		return fmt.Errorf("-metrics: %w", err)
	}
	go wire.Receive(conn, s.handle)
	log.Printf("players on udp %v, metrics on http://%v/metrics", o.listen, private)

	err = s.runMatches(ctx)
	stats := s.fleet.Stats()
	log.Printf("stopped after %d ticks, with %d dropped", stats.Ticks, stats.DroppedTicks)
	if o.inCluster() {
		time.Sleep(1500 * time.Millisecond) // to redirect the players who know only this address
	}
	return err
}

// serveHTTP serves the metrics and the live page until the process ends.
func (s *server) serveHTTP(address string) (net.Addr, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics())
	if err := live.Mount(mux, live.Config{Fleet: s.fleet}); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	private := &http.Server{Handler: mux, ReadTimeout: timeout, WriteTimeout: timeout}
	go func() { log.Print(private.Serve(listener)) }()
	return listener.Addr(), nil
}

// runMatches returns once every match has been handed on: when ctx has ended, or Agones has had the fleet drained.
func (s *server) runMatches(ctx context.Context) error {
	if s.agonesRooms == 0 {
		return s.host.Run(ctx)
	}
	adapter, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		err := s.host.Run(ctx)
		time.AfterFunc(timeout, stop) // in case the sidecar has gone
		ended <- err
	}()
	err := agones.Run(adapter, s.fleet, agones.Config{TickRate: tickRate(), Cost: tickCost, MaxRooms: s.agonesRooms})
	return errors.Join(err, s.fleet.Drain(adapter, nil), <-ended) // Drain stops the host if the adapter could not start
}
