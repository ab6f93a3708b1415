//go:build !js

package recipes

import (
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

func watchTheFleet(f *fleet.Fleet, address string, mounted func(*http.ServeMux)) error {
	mux := http.NewServeMux()
	if err := live.Mount(mux, live.Config{Fleet: f}); err != nil {
		return err
	}
	go func() { log.Print(http.ListenAndServe(address, mux)) }() // such as "127.0.0.1:7780"
	mounted(mux)
	return nil
}

func TestWatchTheFleet(t *testing.T) {
	logged := make(lineWriter, 1)
	defer log.SetOutput(log.Writer())
	log.SetOutput(logged)
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	_, err = addAMatch(f, &Match{ID: "duel-17"})
	simtest.Must(t, err)
	var mux *http.ServeMux
	const badPort = "127.0.0.1:-1" // so that the test leaves no listener behind
	simtest.Must(t, watchTheFleet(f, badPort, func(mounted *http.ServeMux) { mux = mounted }))
	simtest.Equal(t, "the log names the fault", strings.Contains(<-logged, "invalid port"), true)
	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/debug/takt/fleet", nil))
	simtest.Equal(t, "the page lists the match", strings.Contains(page.Body.String(), "duel-17"), true)
	simtest.Must(t, shutDown(f))
}
