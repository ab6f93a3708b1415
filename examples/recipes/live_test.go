//go:build !js

package recipes

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

func watchLive(loop *takt.Loop, cfg takt.Config, mux *http.ServeMux) error {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Loop: cfg, Stacks: true}) // cfg is the loop's
	if err != nil {
		return err
	}
	loop.AddObserver(ring)
	return live.Mount(mux, live.Config{Ring: ring}) // for a server: live.Config{Fleet: f}
}

func TestWatchLive(t *testing.T) {
	runFor(t, 2*time.Second, func(ctx context.Context, t *testing.T) {
		loop, mux, page := newLoop(t, takt.Config{}), http.NewServeMux(), httptest.NewRecorder()
		simtest.Must(t, watchLive(loop, takt.Config{}, mux))
		for range loop.Frames(ctx) {
			continue
		}
		mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/debug/takt/report.html", nil))
		simtest.Equal(t, "the page says that it holds", strings.Contains(page.Body.String(), "It holds its target of 60"), true)
	})
}
