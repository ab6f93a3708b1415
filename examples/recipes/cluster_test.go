//go:build !js

package recipes

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

// Parcel is a match on its way.
type Parcel struct {
	Time  json.RawMessage
	Match *Duel
}

// Duel is a match whose fields are exported, so that JSON keeps them.
type Duel struct {
	ID      string
	Timers  timer.Set[string]
	EndedAt int64
	loop    atomic.Pointer[fleet.Loop]
}

func (d *Duel) start(add func(fleet.LoopConfig) (*fleet.Loop, error), state json.RawMessage) error {
	loop, err := add(fleet.LoopConfig{Name: d.ID, Reserve: 300 * time.Microsecond, Tick: d.Tick, Resume: state}) // nil for a new match
	d.loop.Store(loop)                                                                                           // each start gives a new Loop, to post to and to read
	return err
}

func (d *Duel) Tick(tick fleet.Tick) error {
	for range d.Timers.Advance(tick.Tick) {
		d.EndedAt = tick.Index
	}
	tick.Loop.SleepUntil(d.Timers.NextDue())
	return nil
}

// node stands for the reader's server.
type node struct {
	fleet   *fleet.Fleet
	matches sync.Map // by name
}

func (n *node) matchNamed(name string) *Duel {
	match, _ := n.matches.Load(name)
	return match.(*Duel)
}

func (n *node) drain(sendToPeer func(context.Context, []byte) error, redirectPlayers func(*Duel)) error {
	f, matchNamed := n.fleet, n.matchNamed
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	return f.Drain(ctx, func(ctx context.Context, loop *fleet.Loop) error {
		match := matchNamed(loop.Name())
		state, err := loop.Suspend(ctx)
		if state == nil {
			return err // it is still running
		}
		<-loop.Done()
		parcel, err := json.Marshal(Parcel{Time: state, Match: match})
		if err == nil {
			err = sendToPeer(ctx, parcel) // give it about 250 ms: any longer, and the match loses time
		}
		if err != nil { // it goes on here, and Drain tries it again
			return errors.Join(err, match.start(f.Add, state))
		}
		redirectPlayers(match)
		return nil
	})
}

func (n *node) receive(_ context.Context, body []byte) error {
	f := n.fleet
	var parcel Parcel
	if err := json.Unmarshal(body, &parcel); err != nil {
		return err
	}
	err := parcel.Match.start(f.Admit, parcel.Time)
	n.matches.Store(parcel.Match.ID, parcel.Match)
	return err
}

func TestMoveMatches(t *testing.T) {
	runFor(t, time.Hour, func(ctx context.Context, t *testing.T) {
		var from, to node
		var fromErr, toErr error
		from.fleet, fromErr = startAFleet(ctx)
		to.fleet, toErr = startAFleet(ctx)
		duel := &Duel{ID: "duel"}
		duel.Timers.After(timer.GameTime(time.Minute), "over")
		from.matches.Store(duel.ID, duel)
		simtest.Must(t, errors.Join(fromErr, toErr, duel.start(from.fleet.Admit, nil)))

		time.Sleep(49 * time.Second)
		peerIsUp, redirects := time.Now().Add(500*ms), 0
		simtest.Must(t, from.drain(func(ctx context.Context, body []byte) error {
			if time.Now().Before(peerIsUp) {
				return errors.New("the peer is down")
			}
			return to.receive(ctx, body)
		}, func(*Duel) { redirects++ }))
		simtest.Equal(t, "redirects", redirects, 1)

		time.Sleep(10*time.Second + 20*ms)
		simtest.Must(t, errors.Join(shutDown(from.fleet), shutDown(to.fleet)))
		simtest.Equal(t, "the tick on which its timer fired", to.matchNamed("duel").EndedAt, 3600)
	})
}

func runUnderAgones(ctx context.Context, f *fleet.Fleet) {
	go func() {
		log.Print("agones: ", agones.Run(ctx, f, agones.Config{TickRate: takt.Hz(64), Cost: 300 * time.Microsecond}))
	}()
}

func TestRunUnderAgones(t *testing.T) {
	requests := make(chan string, 100)
	sidecar := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { requests <- r.URL.Path }))
	defer sidecar.Close()
	t.Setenv("AGONES_SDK_HTTP_PORT", sidecar.URL[len("http://127.0.0.1:"):])
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	runUnderAgones(t.Context(), f)
	simtest.Equal(t, "the first request", <-requests, "/health")
}
