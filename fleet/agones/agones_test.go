package agones_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/internal/testkit/simtest"
)

// Ten rooms fill a server: each takes 8% of its one worker.
const (
	roomCost = 8 * time.Millisecond
	rooms    = 10
)

type server struct {
	*mock
	fleet   *fleet.Fleet
	stop    context.CancelFunc
	ended   chan error
	reports chan error
}

func startServer(t *testing.T, m *mock, cfg agones.Config) *server {
	s, ctx := startAdapter(t, m, cfg)
	go func() { _ = s.fleet.Run(ctx) }()
	return s
}

// startAdapter leaves it to the caller to run the fleet, until the context ends.
func startAdapter(t *testing.T, m *mock, cfg agones.Config) (*server, context.Context) {
	f, err := fleet.New(fleet.Config{Workers: 1, MaxLoad: 0.81, Report: func(fleet.Incident) {}})
	simtest.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	s := &server{mock: m, fleet: f, stop: stop, ended: make(chan error, 1), reports: make(chan error, 100)}
	cfg.TickRate, cfg.Cost, cfg.Client = takt.Hz(10), roomCost, &http.Client{Transport: m}
	cfg.Report = func(err error) { s.reports <- err }
	go func() { s.ended <- agones.Run(ctx, f, cfg) }()
	return s, ctx
}

func sleep(tick fleet.Tick) error { tick.Loop.SleepUntil(math.MaxInt64); return nil }

func (s *server) admit(cost time.Duration) (*fleet.Loop, error) {
	return s.fleet.Admit(fleet.LoopConfig{TickRate: takt.Hz(10), Reserve: cost, Tick: sleep})
}

func (s *server) mustAdmit(t *testing.T, cost time.Duration) *fleet.Loop {
	t.Helper()
	loop, err := s.admit(cost)
	simtest.Must(t, err)
	return loop
}

// want waits, and then checks the state and the counter.
func (s *server) want(t *testing.T, after time.Duration, want string) {
	t.Helper()
	time.Sleep(after + time.Millisecond)
	simtest.Equal(t, "the GameServer", s.String(), want)
}

const settle = 3 * time.Second

func TestTheCounterFollowsARoomsWholeLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startServer(t, newMock(0), agones.Config{})
		s.want(t, settle, "Ready 0/10")
		s.allocate()
		s.allocate()
		s.want(t, settle, "Allocated 2/10")
		match := s.mustAdmit(t, roomCost)
		s.want(t, 20*time.Second, "Allocated 2/10")
		s.want(t, 10*time.Second, "Allocated 1/10") // the other's players never came

		s.allocate()
		time.Sleep(settle)
		_, err := s.admit(10 * roomCost)
		simtest.Equal(t, "refused", errors.Is(err, fleet.ErrFull), true)
		s.want(t, settle, "Allocated 1/10")

		match.Stop()
		s.want(t, settle, "Allocated 0/10")
		s.want(t, 30*time.Second, "Ready 0/10")
		match = s.mustAdmit(t, 3*roomCost) // with no allocation, and costlier than was said
		s.want(t, settle, "Allocated 1/3")

		moving, moved := make(chan struct{}), make(chan struct{})
		go func() {
			_ = s.fleet.Drain(t.Context(), func(context.Context, *fleet.Loop) error {
				moving <- struct{}{}
				match.Stop()
				<-moved
				return nil
			})
		}()
		s.want(t, settle, "Allocated 1/1")
		<-moving
		s.want(t, 3*settle, "Allocated 0/0")
		close(moved)
		simtest.Must(t, <-s.ended)
		s.want(t, 0, "Shutdown 0/0")
		simtest.Equal(t, "reports", len(s.reports), 0)
	})
}

func TestAMatchThatComesBeforeItsAllocationIsCountedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startServer(t, newMock(10), agones.Config{MaxRooms: 4})
		s.want(t, settle, "Ready 0/4")
		s.mustAdmit(t, roomCost)
		time.Sleep(1500 * time.Millisecond)
		s.allocate()
		s.want(t, settle, "Allocated 1/4")
	})
}

func TestItRidesOutASidecarInTrouble(t *testing.T) {
	for name, trouble := range map[string]func(m *mock, begins bool){
		"absent":    func(m *mock, begins bool) { m.absent = begins },
		"slow":      func(m *mock, begins bool) { m.delay = map[bool]time.Duration{true: time.Minute}[begins] },
		"restarted": func(m *mock, begins bool) { m.absent = begins; m.dropBatch() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMock(0)
				m.with(func() { trouble(m, true) })
				s := startServer(t, m, agones.Config{})
				s.want(t, 20*time.Second, "Scheduled 0/0")
				m.with(func() { trouble(m, false) })
				s.want(t, 2*settle, "Ready 0/10")
				simtest.Equal(t, "reports, for health and the counter", len(s.reports), 2)

				for range 3 {
					s.allocate()
					s.mustAdmit(t, roomCost)
				}
				time.Sleep(settle)
				s.fleet.Loops()[0].Stop()
				time.Sleep(time.Second) // the sidecar has the change, and has not applied it
				m.with(func() { trouble(m, true) })
				s.allocate()
				s.mustAdmit(t, roomCost)
				time.Sleep(20 * time.Second)
				m.with(func() { trouble(m, false) })
				s.want(t, 40*time.Second, "Allocated 3/10")
			})
		})
	}
}

func TestHealthFailsOnlyWhenTheFleetIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startServer(t, newMock(10), agones.Config{})
		wantHealthy := func(when string, want bool) {
			t.Helper()
			time.Sleep(30 * time.Second)
			s.with(func() { simtest.Equal(t, "healthy "+when, time.Since(s.healthAt) <= time.Second, want) })
		}
		wantHealthy("when empty", true)
		first, second := s.mustAdmit(t, roomCost), s.mustAdmit(t, roomCost)
		wantHealthy("when every match sleeps", true)
		release := make(chan struct{})
		simtest.Must(t, first.Post(func() { <-release }))
		wantHealthy("when one is hung", true)
		simtest.Equal(t, "reports", len(s.reports), 0)
		simtest.Must(t, second.Post(func() { <-release }))
		wantHealthy("when all are", false)
		simtest.Equal(t, "the report", fmt.Sprint(<-s.reports), "agones: the fleet has run nothing for 10s, so it is not healthy")
		close(release)
		wantHealthy("afterwards", true)
	})
}

func TestAddressIsOneThatNeedsNoLookup(t *testing.T) {
	const (
		internal = `{"type":"InternalDNS","address":"ip-10-0-0-7.internal.example"},{"type":"InternalIP","address":"10.0.0.7"}`
		named    = internal + `,{"type":"ExternalDNS","address":"ec2-198-51-100-7.example"}`
	)
	for want, addresses := range map[string]string{
		"198.51.100.7:7042":             named + `,{"type":"ExternalIP","address":"198.51.100.7"}`,
		"[2001:db8::7]:7042":            named + `,{"type":"ExternalIP","address":"2001:db8::7"}`,
		"ec2-198-51-100-7.example:7042": named,
		"10.0.0.7:7042":                 internal,
		"192.0.2.7:7042":                "",
	} {
		m := newMock(0)
		m.addresses = "[" + addresses + "]"
		address, err := agones.Address(t.Context(), agones.Config{Client: &http.Client{Transport: m}})
		simtest.Must(t, err)
		simtest.Equal(t, "the address", address, want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startServer(t, newMock(10), agones.Config{Counter: "games"})
		simtest.Equal(t, "a counter that is not declared", strings.Contains(fmt.Sprint(<-s.reports), "counter not found"), true)
		for naming, cfg := range map[string]agones.Config{
			"Cost is 0s": {}, "Cost is 1s": {Cost: time.Second}, "MaxRooms is -1": {Cost: 1, MaxRooms: -1},
			"Patience is -1ns": {Cost: 1, Patience: -1}, `URL is "9358"`: {Cost: 1, URL: "9358"},
		} {
			cfg.Client = &http.Client{Transport: s.mock}
			if err := agones.Run(t.Context(), s.fleet, cfg); err == nil || !strings.Contains(err.Error(), naming) {
				t.Errorf("got %v; want an error naming %q", err, naming)
			}
		}
	})
}
