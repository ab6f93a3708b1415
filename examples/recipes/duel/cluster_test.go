//go:build !js

package main

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

// The page's two versions of openStore are run in contrib/bolt and contrib/valkey. Here a store in memory stands in.
var sharedStore *durabletest.Store

type closableStore struct{ durable.Store }

func (closableStore) Close() error { return nil }

func openStore(ctx context.Context) (closableStore, error) {
	return closableStore{sharedStore.Connect()}, ctx.Err()
}

func TestTheServerKeepsADuelThroughARestart(t *testing.T) {
	sharedStore = durabletest.NewStore()
	start := func() (post func(path string) string, sigterm func()) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		simtest.Must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		addr, ended := listener.Addr().String(), make(chan error)
		go func() { ended <- serve(ctx, listener, addr) }()
		return func(path string) string { return postUntilAnswered(t, "http://"+addr+path) }, func() { cancel(); simtest.Must(t, <-ended) }
	}
	post, sigterm := start()
	id := post("/duels")
	post("/duels/" + id + "/red")
	sigterm()

	post, sigterm = start()
	defer sigterm()
	if answer := post("/duels/" + id + "/blue"); !strings.HasPrefix(answer, "epoch 2") || !strings.HasSuffix(answer, "Red:1 Blue:1}") {
		t.Errorf("the second server answered %q", answer)
	}
}

func postUntilAnswered(t *testing.T, url string) string {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		response, err := http.Post(url, "", nil)
		simtest.Must(t, err)
		body, err := io.ReadAll(response.Body)
		simtest.Must(t, err)
		simtest.Must(t, response.Body.Close())
		if response.StatusCode != http.StatusServiceUnavailable {
			return strings.TrimSpace(string(body))
		}
	}
	t.Fatal("the server stayed unavailable")
	return ""
}

func ask(host *durable.Host[Duel], method, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	routes(host).ServeHTTP(answer, httptest.NewRequest(method, path, nil))
	return answer
}

func forfeit(host *durable.Host[Duel], id string) {
	if m := host.Find(id); m != nil {
		m.Loop().Stop() // Ended gets the state as it is now
	}
}

func logSaving(host *durable.Host[Duel]) {
	s := host.Stats()
	log.Printf("%d matches, %d taken over; a crash now would undo %v", s.Matches, s.Takeovers, s.OldestUnsaved)
}

func TestPlayersFollowADuelThroughACrash(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	synctest.Test(t, func(t *testing.T) {
		store := durabletest.NewStore()
		a, b := startHost(t, store, "a"), startHost(t, store.Connect(), "b")
		id := strings.TrimSpace(ask(a, http.MethodPost, "/duels").Body.String())
		duel := "/duels/" + id
		simtest.Equal(t, "b's redirect", ask(b, http.MethodPost, duel+"/red").Header().Get("Location"), "http://a"+duel+"/red")
		simtest.Equal(t, "a's answer", ask(a, http.MethodPost, duel+"/red").Code, http.StatusOK)
		time.Sleep(time.Second)

		store.SetFault(durabletest.Fault{Down: true})
		time.Sleep(3 * time.Second)
		simtest.Equal(t, "b's answer", ask(b, http.MethodPost, duel+"/red").Code, http.StatusOK)
		logSaving(b)
		forfeit(b, id)
		time.Sleep(time.Second)
		simtest.Equal(t, "the answer after the end", ask(b, http.MethodGet, duel).Code, http.StatusNotFound)
	})
	simtest.Equal(t, "results", strings.Count(logged.String(), " ended 2:0"), 1)
	simtest.Equal(t, "b's figures", strings.Contains(logged.String(), "1 matches, 1 taken over"), true)
}
