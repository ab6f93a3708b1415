//go:build !js

package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
)

func routes(host *durable.Host[Duel]) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /duels", func(w http.ResponseWriter, r *http.Request) {
		id := rand.Text()
		reply(w, id, host.Create(r.Context(), id, &Duel{}))
	})
	mux.Handle("GET /duels/{id}", inDuel(host, func(*Duel) {}))
	mux.Handle("POST /duels/{id}/red", inDuel(host, func(d *Duel) { d.Red++ }))
	mux.Handle("POST /duels/{id}/blue", inDuel(host, func(d *Duel) { d.Blue++ }))
	return http.TimeoutHandler(mux, 5*time.Second, "the server or its store is slow, or down\n")
}

// inDuel runs change between two ticks, or redirects to the server that has the match.
func inDuel(host *durable.Host[Duel], change func(*Duel)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		if m := host.Find(id); m != nil {
			var state Duel
			err := m.Loop().Call(r.Context(), func() {
				change(m.State)
				state = *m.State
			})
			if err == nil {
				reply(w, fmt.Sprintf("epoch %d: %+v", m.Epoch, state), nil)
				return
			}
			if !errors.Is(err, fleet.ErrStopped) { // ErrStopped: the match has just left or ended
				reply(w, "", err)
				return
			}
		}
		place, err := host.Where(r.Context(), id)
		if err != nil {
			reply(w, "", err)
			return
		}
		http.Redirect(w, r, "http://"+place.Addr+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	}
}

func reply(w http.ResponseWriter, text string, err error) {
	switch {
	case errors.Is(err, durable.ErrNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil: // such as durable.ErrWaiting or fleet.ErrFull: the client should try again
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		_, _ = fmt.Fprintln(w, text)
	}
}
