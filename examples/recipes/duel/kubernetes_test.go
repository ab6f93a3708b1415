//go:build !js

package recipes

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

func serveUnderAgones(sigterm context.Context, f *fleet.Fleet, host *durable.Host[Duel]) error {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		err := host.Run(sigterm)
		time.AfterFunc(5*time.Second, stop) // in case the sidecar has gone
		ended <- err
	}()
	err := agones.Run(ctx, f, agones.Config{TickRate: takt.Hz(64), Cost: 300 * time.Microsecond})
	return errors.Join(err, f.Drain(ctx, nil), <-ended) // Drain stops the host if the adapter could not start
}

func TestAnUpdateUnderAgonesHandsTheMatchesOn(t *testing.T) {
	var labelled, shutDown atomic.Bool
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		shutDown.CompareAndSwap(false, r.URL.Path == "/shutdown")
		_, _ = fmt.Fprintf(w, `{"object_meta": {"labels": {"takt/drain": "%t"}}}`, labelled.Load())
	}))
	defer sidecar.Close()
	t.Setenv("AGONES_SDK_HTTP_PORT", strings.TrimPrefix(sidecar.URL, "http://127.0.0.1:"))

	store := durabletest.NewStore()
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	host, err := durable.New(f, durable.Config[Duel]{
		Store: store, Start: func(m *durable.Match[Duel]) fleet.LoopConfig { return fleet.LoopConfig{Tick: m.State.Tick} },
	})
	simtest.Must(t, err)
	next, err := hostDuels(store, "next", nil)
	simtest.Must(t, err)
	go func() { _ = next.Run(t.Context()) }()
	go func() {
		if err := host.Create(t.Context(), "duel-17", &Duel{}); err != nil {
			t.Error(err)
		}
		labelled.Store(true)
	}()
	simtest.Must(t, serveUnderAgones(t.Context(), f, host))
	simtest.Equal(t, "the sidecar was told to shut down", shutDown.Load(), true)

	for deadline := time.Now().Add(time.Minute); next.Find("duel-17") == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the next server has not got the match")
		}
	}
	simtest.Equal(t, "takeovers", next.Stats().Takeovers, 0)
}
