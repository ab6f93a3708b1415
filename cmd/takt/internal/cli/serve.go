package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/live"
)

// serve starts a live page of a game that has not begun.
func serve(address string, g *game, stderr io.Writer) (*http.Server, error) {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Loop: g.config(), Stacks: true})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/debug/takt/", http.StatusFound))
	if err := live.Mount(mux, live.Config{Ring: ring}); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	g.loop.AddObserver(ring)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	fmt.Fprintf(stderr, "open http://%v/debug/takt/\n", listener.Addr())
	return server, nil
}
