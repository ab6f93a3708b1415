//go:build !js

package recipes

import (
	"context"
	"log"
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
	return live.Mount(mux, live.Config{Ring: ring})
}

func servePage(mux *http.ServeMux, address string) {
	go func() { log.Print(http.ListenAndServe(address, mux)) }() // such as "127.0.0.1:7780"
}

func TestServingThePageLogsABadAddress(t *testing.T) {
	logged := make(lineWriter, 1)
	defer log.SetOutput(log.Writer())
	log.SetOutput(logged)
	servePage(http.NewServeMux(), "127.0.0.1:-1")
	simtest.Equal(t, "it names the fault", strings.Contains(<-logged, "invalid port"), true)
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
