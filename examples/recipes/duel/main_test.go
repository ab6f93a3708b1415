//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/takt/takt/fleet"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8001", "the host and port at which players reach this server")
	listen := flag.String("listen", "", "the address to listen on, if it differs from -addr")
	flag.Parse()
	listener, err := net.Listen("tcp", cmp.Or(*listen, *addr))
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = serve(ctx, listener, *addr)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, listener net.Listener, addr string) error {
	store, err := openStore(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }()
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return err
	}
	host, err := hostDuels(f, store, addr)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: routes(host), ReadHeaderTimeout: 5 * time.Second}
	go func() { log.Print(server.Serve(listener)) }()

	err = host.Run(ctx) // runs the fleet until ctx ends, and then hands the matches over

	deadline, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(deadline))
}
