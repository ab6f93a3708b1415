package live_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/live"
)

func ExampleMount() {
	cfg := takt.Config{Clock: clock.NewSim(clock.SimConfig{})}
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	ring, err := capture.NewRing(30*time.Second, capture.Config{Loop: cfg, Stacks: true})
	if err != nil {
		log.Fatal(err)
	}
	loop.AddObserver(ring)
	mux := http.NewServeMux() // in a game: go http.ListenAndServe("127.0.0.1:7780", mux)
	if err := live.Mount(mux, live.Config{Ring: ring}); err != nil {
		log.Fatal(err)
	}

	for frame := range loop.Frames(context.Background()) {
		if frame.Index == 600 {
			loop.Close()
		}
	}
	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/debug/takt/report.html", nil))
	fmt.Println(regexp.MustCompile(`It holds its target of \d+`).FindString(page.Body.String()))
	// Output: It holds its target of 60
}
