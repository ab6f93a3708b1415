package agones_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/agones"
)

// A server offers its room, becomes ready, and shuts down once it has drained.
// In a pod, leave out the stand-in for the sidecar, and Config.URL.
func ExampleRun() {
	ready := make(chan struct{}, 1)
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet && r.URL.Path != "/health" {
			fmt.Println(r.Method, r.URL.Path, string(body))
		}
		fmt.Fprint(w, "{}")
		if r.URL.Path == "/ready" {
			ready <- struct{}{}
		}
	}))

	ctx := context.Background()
	f, err := fleet.New(fleet.Config{Workers: 12})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = f.Run(ctx) }()
	go func() {
		<-ready // in a server, wait for SIGTERM
		_ = f.Drain(ctx, nil)
	}()
	if err := agones.Run(ctx, f, agones.Config{TickRate: takt.Hz(64), Cost: 200 * time.Microsecond, URL: sidecar.URL}); err != nil {
		log.Fatal(err)
	}
	_ = f.Shutdown(ctx)
	sidecar.Close()
	// Output:
	// PATCH /v1beta1/counters/rooms {"capacity":"750"}
	// POST /ready {}
	// POST /shutdown {}
}

func ExampleAddress() {
	sidecar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": {"address": "192.0.2.7", "ports": [{"port": 7654}]}}`)
	}))
	defer sidecar.Close()

	fmt.Println(agones.Address(context.Background(), agones.Config{URL: sidecar.URL}))
	// Output: 192.0.2.7:7654 <nil>
}
