//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

func runUnderAgones(sigterm context.Context, f *fleet.Fleet, host *durable.Host[Duel]) error {
	// The adapter outlives SIGTERM, so that it can tell Agones when the matches have left.
	ctx, stopAdapter := context.WithCancel(context.Background())
	hostEnded := make(chan error)
	go func() {
		err := host.Run(sigterm)
		time.AfterFunc(5*time.Second, stopAdapter) // in case the sidecar no longer answers
		hostEnded <- err
	}()
	err := agones.Run(ctx, f, agones.Config{TickRate: takt.Hz(64), Cost: 300 * time.Microsecond})
	drainErr := f.Drain(ctx, nil) // ends the host, if the adapter could not start
	return errors.Join(err, drainErr, <-hostEnded)
}

func hostAtThePublicAddress(ctx context.Context, f *fleet.Fleet, store durable.Store) (*durable.Host[Duel], error) {
	addr, err := agones.Address(ctx, agones.Config{})
	if err != nil {
		return nil, err
	}
	return hostDuels(f, store, addr)
}

func TestAnUpdateUnderAgonesHandsTheMatchesOn(t *testing.T) {
	var labelled, shutDown atomic.Bool
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		shutDown.CompareAndSwap(false, r.URL.Path == "/shutdown")
		_, _ = fmt.Fprintf(w, `{"object_meta": {"labels": {"takt/drain": "%t"}}, "status": {"address": "node", "ports": [{"port": 7001}]}}`, labelled.Load())
	}))
	defer sidecar.Close()
	t.Setenv("AGONES_SDK_HTTP_PORT", strings.TrimPrefix(sidecar.URL, "http://127.0.0.1:"))

	store := durabletest.NewStore()
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	host, err := hostAtThePublicAddress(t.Context(), f, store)
	simtest.Must(t, err)
	next := startHost(t, store, "next")
	go func() {
		if err := host.Create(t.Context(), "duel-17", &Duel{}); err != nil {
			t.Error(err)
		}
		if place, err := host.Where(t.Context(), "duel-17"); place.Addr != "node:7001" {
			t.Errorf("the match is at %q, with the error %v", place.Addr, err)
		}
		labelled.Store(true)
	}()
	simtest.Must(t, runUnderAgones(t.Context(), f, host))
	simtest.Equal(t, "the sidecar was told to shut down", shutDown.Load(), true)

	for deadline := time.Now().Add(time.Minute); next.Find("duel-17") == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the next server has not got the match")
		}
	}
	simtest.Equal(t, "takeovers", next.Stats().Takeovers, 0)
}
