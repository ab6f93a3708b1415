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

// Duel is a match whose fields are exported, so that JSON keeps them.
type Duel struct {
	ID      string
	Moves   int
	Timers  timer.Set[string]
	EndedAt int64
	loop    atomic.Pointer[fleet.Loop]
}

func (d *Duel) Tick(tick fleet.Tick) error {
	for range d.Timers.Advance(tick.Tick) {
		d.EndedAt = tick.Index
	}
	tick.Loop.SleepUntil(d.Timers.NextDue())
	return nil
}

// Server stands for the reader's.
type Server struct {
	fleet           *fleet.Fleet
	mu              sync.Mutex
	matches         map[string]*Duel
	sendToPeer      func(context.Context, []byte) error
	redirectPlayers func(*Duel)
}

func (s *Server) start(d *Duel, add func(fleet.LoopConfig) (*fleet.Loop, error), state json.RawMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.matches[d.ID]
	if old != nil && old != d && old.Moves >= d.Moves {
		return errors.New("a newer copy is here")
	}
	loop, err := add(fleet.LoopConfig{
		Name: d.ID, TickRate: takt.Hz(64), Reserve: 300 * time.Microsecond, Tick: d.Tick,
		Resume: state, // nil for a new match
		OnStop: func(reason error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if errors.Is(reason, fleet.ErrSuspended) {
				d.Moves++ // keep it, to relay its packets or to resume it
			} else if s.matches[d.ID] == d {
				delete(s.matches, d.ID)
			}
		},
	})
	if err != nil {
		return err
	}
	if old != nil {
		old.loop.Load().Stop()
	}
	d.loop.Store(loop) // each start gives a new Loop, to post to and to read
	s.matches[d.ID] = d
	return nil
}

func (s *Server) matchNamed(id string) *Duel {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.matches[id]
}

type Parcel struct {
	Time  json.RawMessage
	Match *Duel
}

func (s *Server) leave(ctx context.Context, loop *fleet.Loop) error {
	state, err := loop.Suspend(ctx)
	if state == nil {
		return err // it is still running
	}
	<-loop.Done()
	match := s.matchNamed(loop.Name())
	body, err := json.Marshal(Parcel{Time: state, Match: match})
	if err == nil {
		err = s.sendToPeer(ctx, body) // give it 200 ms, which the match can make up
	}
	if err != nil { // it goes on here, and Drain tries it again
		log.Printf("moving %q: %v", match.ID, err)
		return errors.Join(err, s.start(match, s.fleet.Add, state))
	}
	s.redirectPlayers(match)
	return nil
}

func (s *Server) arrive(body []byte) error {
	parcel := Parcel{Match: new(Duel)}
	if err := json.Unmarshal(body, &parcel); err != nil {
		return err
	}
	return s.start(parcel.Match, s.fleet.Admit, parcel.Time)
}

func (s *Server) drainAfter(sigterm context.Context) error {
	<-sigterm.Done() // from signal.NotifyContext; do not give that to Run, which would stop the matches
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	err := s.fleet.Drain(ctx, s.leave) // an error means that some are still here, and end below
	time.Sleep(2 * time.Second)        // go on relaying and redirecting
	return errors.Join(err, shutDown(s.fleet))
}

// moveADuel sends SIGTERM 49 s into a duel of a minute, and checks that just one copy of it finishes on the peer.
func moveADuel(t *testing.T, send func(to *Server, body []byte) error) {
	runFor(t, time.Hour, func(ctx context.Context, t *testing.T) {
		redirects := 0
		to := &Server{matches: map[string]*Duel{}}
		from := &Server{
			matches: map[string]*Duel{}, redirectPlayers: func(*Duel) { redirects++ },
			sendToPeer: func(_ context.Context, body []byte) error { return send(to, body) },
		}
		var fromErr, toErr error
		from.fleet, fromErr = startAFleet(ctx)
		to.fleet, toErr = startAFleet(ctx)
		duel := &Duel{ID: "duel"}
		duel.Timers.After(timer.GameTime(time.Minute), "over")
		simtest.Must(t, errors.Join(fromErr, toErr, from.start(duel, from.fleet.Admit, nil)))

		finished := time.After(time.Minute + 20*ms)
		sigterm, stop := context.WithTimeout(ctx, 49*time.Second)
		defer stop()
		simtest.Must(t, from.drainAfter(sigterm))
		simtest.Equal(t, "redirects", redirects, 1)

		<-finished
		simtest.Equal(t, "copies on the peer", len(to.fleet.Loops()), 1)
		arrived := to.matchNamed("duel")
		simtest.Must(t, shutDown(to.fleet))
		simtest.Equal(t, "the copy that the players were sent to", arrived.Moves, duel.Moves)
		simtest.Equal(t, "the tick on which its timer fired", arrived.EndedAt, 60*64)
		simtest.Equal(t, "matches left in the table", len(to.matches), 0)
	})
}

func TestMoveMatchesToAPeerThatIsDownAtFirst(t *testing.T) {
	tries := 0
	moveADuel(t, func(to *Server, body []byte) error {
		if tries++; tries < 3 {
			return errors.New("the peer is down")
		}
		return to.arrive(body)
	})
}

func TestMoveMatchesToAStalledPeerThatGetsEveryTryInAnyOrder(t *testing.T) {
	var late [][]byte
	moveADuel(t, func(to *Server, body []byte) error {
		if late = append(late, body); len(late) < 3 {
			return context.DeadlineExceeded
		}
		err := errors.Join(to.arrive(late[0]), to.arrive(body))
		_ = to.arrive(late[1])
		return err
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
