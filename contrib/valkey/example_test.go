package taktvalkey_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	taktvalkey "github.com/takt/takt/contrib/valkey"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
)

type Game struct{ Score int }

func start(m *durable.Match[Game]) fleet.LoopConfig {
	return fleet.LoopConfig{Tick: func(fleet.Tick) error { m.State.Score++; return nil }}
}

// Every server that is given the same URL, such as redis://:password@host:6379, joins one cluster.
func Example() {
	serve := func(ctx context.Context) error {
		store, err := taktvalkey.Open(ctx, os.Getenv("STORE_URL"))
		if err != nil {
			return err
		}
		defer func() { _ = store.Close() }()
		f, err := fleet.New(fleet.Config{})
		if err != nil {
			return err
		}
		host, err := durable.New(f, durable.Config[Game]{Store: store, Addr: os.Getenv("PUBLIC_ADDR"), Start: start})
		if err != nil {
			return err
		}
		return host.Run(ctx)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	log.Print(serve(ctx))
}
