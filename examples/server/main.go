// Command server runs an arena shooter: many matches on one fleet, players over UDP, shots judged
// by what the shooter saw, and metrics for Prometheus. On SIGTERM it moves its matches to a peer.
//
//	cd examples/server
//	go run .
//	go run ./client             # in a second terminal
//	go run ./client -picture    # in a third
//	curl http://127.0.0.1:7778/metrics    # or open http://127.0.0.1:7778/debug/takt/
//
// With -rewind 0 the same bots miss. To see a match move, start these two in place of the first, and interrupt the second:
//
//	go run . -listen 127.0.0.1:7787 -metrics 127.0.0.1:7788
//	go run . -peer http://127.0.0.1:7788
//
// It listens on loopback unless told otherwise. Anyone who can reach its HTTP address can give it
// matches, so keep that private. A real server must also know who its players are, and encrypt their packets.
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

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/live"
)

const (
	grace = 5 * time.Second
	// linger is for the players whose Redirect was lost.
	linger = 1500 * time.Millisecond
)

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
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return err
	}
	socket, err := net.ListenPacket("udp", o.listen)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	conn, count := socket.(*net.UDPConn), newCounters()
	defer func() { _ = conn.Close() }()
	players, err := newServer(f, o.lobbies, o.rewind, count, func(to netip.AddrPort, data []byte) {
		if _, err := conn.WriteToUDPAddrPort(data, to); err != nil {
			count.ioError.Inc()
		}
	})
	if err != nil {
		return err
	}
	public, err := o.publicAddress(signalled)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", o.metrics)
	if err != nil {
		return fmt.Errorf("-metrics: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", count.handler(f))
	if err := live.Mount(mux, live.Config{Fleet: f}); err != nil {
		return err
	}
	host{players, conn.LocalAddr().(*net.UDPAddr).AddrPort().Port(), public}.mount(mux)
	private := &http.Server{Handler: mux, ReadTimeout: grace, WriteTimeout: grace}

	ended := make(chan error, 2)
	go func() { ended <- f.Run(context.Background()) }()
	go func() { ended <- private.Serve(listener) }()
	go players.receive(conn)
	if o.agonesRooms > 0 {
		defer serveAgones(f, o.agonesRooms)()
	}
	fmt.Printf("%d matches on udp %v, metrics on http://%v/metrics\n", o.lobbies, conn.LocalAddr(), listener.Addr())

	select {
	case <-signalled.Done():
		stop() // a second signal now kills the process
		err = drain(players, o)
	case err = <-ended:
	}

	// The socket and the metrics stay open until the running ticks have finished.
	deadline, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	err = errors.Join(err, f.Shutdown(deadline), private.Close())
	stats := f.Stats()
	fmt.Printf("stopped after %d ticks, with %d dropped\n", stats.Ticks, stats.DroppedTicks)
	return err
}

func drain(s *server, o options) error {
	if o.peer == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), o.drain)
	defer cancel()
	mv := newMover(s, o.peer)
	err := s.fleet.Drain(ctx, mv.leave)
	fmt.Printf("moved %d matches; the longest stood still for %v\n", mv.moved, mv.longest.Round(100*time.Microsecond))
	if mv.moved > 0 {
		time.Sleep(linger)
	}
	return err
}

// serveAgones returns a function that waits until the sidecar has been told of the shutdown.
func serveAgones(f *fleet.Fleet, rooms int) (wait func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		ended <- agones.Run(ctx, f, agones.Config{TickRate: tickRate(), Cost: tickCost, MaxRooms: rooms})
	}()
	return func() {
		time.AfterFunc(grace, cancel)
		if err := <-ended; err != nil {
			log.Print("the sidecar was not told of the shutdown: ", err)
		}
	}
}
