package durable_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

func expectText(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error with %q", err, want)
	}
}

// runHost runs a host of any state, in a bubble, until the returned function is called.
func runHost[G any](t *testing.T, cfg durable.Config[G]) (*durable.Host[G], func() error) {
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	if cfg.Start == nil {
		cfg.Start = func(*durable.Match[G]) fleet.LoopConfig {
			return fleet.LoopConfig{Tick: func(fleet.Tick) error { return nil }}
		}
	}
	host, err := durable.New(f, cfg)
	simtest.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- host.Run(ctx) }()
	leave := sync.OnceValue(func() error { stop(); return <-ended })
	t.Cleanup(func() { _ = leave() })
	return host, leave
}

func TestABadConfigIsNamed(t *testing.T) {
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	for want, spoil := range map[string]func(*durable.Config[game]){
		"Store is nil":       func(c *durable.Config[game]) { c.Store = nil },
		"Start is nil":       func(c *durable.Config[game]) { c.Start = nil },
		"StateVersion is -1": func(c *durable.Config[game]) { c.StateVersion = -1 },
		"Lease is 1ms":       func(c *durable.Config[game]) { c.Lease = ms },
		"Grace is -1ms":      func(c *durable.Config[game]) { c.Grace = -ms },
	} {
		cfg := durable.Config[game]{Store: durabletest.NewStore(), Start: func(*durable.Match[game]) fleet.LoopConfig { return fleet.LoopConfig{} }}
		spoil(&cfg)
		_, err := durable.New(f, cfg)
		expectText(t, err, want)
	}
}

func TestAnIDBelongsToOneMatchUntilItsResultIsIn(t *testing.T) {
	inCluster(t, func(c *cluster) {
		a, b := c.add(5), c.add(5)
		ctx := c.t.Context()
		var created atomic.Int32
		var creators sync.WaitGroup
		for _, n := range []*node{a, b, a, b} {
			creators.Go(func() {
				if err := n.Create(ctx, "x", &game{Length: 20}); err == nil {
					created.Add(1)
				} else {
					expectError(c.t, "Create", err, durable.ErrExists)
				}
			})
		}
		creators.Wait()
		simtest.Equal(c.t, "created", created.Load(), 1)
		time.Sleep(1100 * ms)
		_, err := b.Where(ctx, "x")
		expectError(c.t, "Where", err, durable.ErrNotFound)
		simtest.Must(c.t, b.Create(ctx, "x", &game{}))

		expectText(c.t, b.Create(ctx, "", &game{}), "the id has 0 bytes")
		expectText(c.t, b.Create(ctx, "y", nil), "its state is nil")
	})
}

func TestCreateWaitsForTheStoreAndMayBeRepeated(t *testing.T) {
	inCluster(t, func(c *cluster) {
		a := c.add(5)
		time.Sleep(time.Second)
		for _, fault := range []durabletest.Fault{{Down: true}, {Delay: 600 * ms}} {
			a.store.SetFault(fault)
			ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
			expectError(c.t, "Create", a.Create(ctx, "x", &game{}), context.DeadlineExceeded)
			cancel()
		}
		a.store.SetFault(durabletest.Fault{})
		time.Sleep(ms)
		simtest.Must(c.t, a.Create(c.t.Context(), "x", &game{}))
		c.playing("x")
	})
}

func TestEndedIsRepeatedWithTheSameStateUntilItSucceeds(t *testing.T) {
	inCluster(t, func(c *cluster) {
		var calls atomic.Int32
		c.configure = func(cfg *durable.Config[game]) {
			ended := cfg.Ended
			cfg.Ended = func(ctx context.Context, id string, final *game) error {
				_ = ended(ctx, id, final)
				final.Ticks = -1
				if calls.Add(1) == 1 {
					panic("the first")
				}
				if cfg.Addr != "server 2" {
					return errors.New("the database is away")
				}
				return nil
			}
		}
		a := c.add(1)
		id := c.create(a, 1, game{Length: 10})[0]
		time.Sleep(3 * time.Second)
		simtest.Must(c.t, a.leave())
		b := c.add(1)
		time.Sleep(time.Second)
		b.kill()
		c.add(1)
		time.Sleep(time.Minute)
		results := c.resultsOf(id)
		if len(results) < 4 || len(results) > 10 || slices.ContainsFunc(results, func(g game) bool { return g.Ticks != 10 }) {
			c.t.Errorf("the results are %v", results)
		}
		expectText(c.t, c.reported(), "panic: the first")
	})
}

func TestAMatchThatKillsItsProcessIsSetAsideAlone(t *testing.T) {
	inCluster(t, func(c *cluster) {
		var mended atomic.Bool
		var crashes atomic.Int32
		c.onTick = func(n *node, m *durable.Match[game]) error {
			if m.ID == "match 7" && m.State.Ticks == 100 && !mended.Load() {
				n.kill()
				crashes.Add(1)
				c.add(40)
			}
			return nil
		}
		ids := c.create(c.add(40), 40, game{})
		time.Sleep(2 * time.Minute)
		n, _ := c.playing(ids[0])
		aside, err := n.SetAside(c.t.Context())
		if stats := n.Stats(); err != nil || !slices.Equal(aside, ids[7:8]) || stats.Matches != 39 || stats.SetAside != 1 || crashes.Load() != 5 {
			c.t.Fatalf("after %d crashes %q are set aside (%v), and the stats are %+v", crashes.Load(), aside, err, stats)
		}
		expectError(c.t, "the reports", c.reported(), durable.ErrSetAside)
		_, err = n.Where(c.t.Context(), ids[7])
		expectError(c.t, "Where", err, durable.ErrSetAside)

		mended.Store(true)
		expectText(c.t, n.Retry(c.t.Context(), ids[0]), "not set aside")
		simtest.Must(c.t, n.Retry(c.t.Context(), ids[7]))
		time.Sleep(2 * time.Second)
		if _, state := c.playing(ids[7]); state.Ticks < 100 {
			c.t.Errorf("it is at tick %d", state.Ticks)
		}
	})
}

func TestAFailedTickGoesBackToACheckpointAndThreeSetItAside(t *testing.T) {
	inCluster(t, func(c *cluster) {
		var failures [2]atomic.Int32
		c.onTick = func(_ *node, m *durable.Match[game]) error {
			switch {
			case m.State.Ticks != 50:
			case m.ID == "match 0" && failures[0].Add(1) == 1:
				m.State.Ticks = -1000 // half changed
				panic("once")
			case m.ID == "match 1":
				failures[1].Add(1)
				return errors.New("always")
			}
			return nil
		}
		a := c.add(2)
		ids := c.create(a, 2, game{Length: 100})
		time.Sleep(20 * time.Second)
		simtest.Equal(c.t, "results of the one that failed once", len(c.resultsOf(ids[0])), 1)
		simtest.Equal(c.t, "results of the other", len(c.resultsOf(ids[1])), 0)
		simtest.Equal(c.t, "its failures", failures[1].Load(), 3)

		simtest.Must(c.t, a.Discard(c.t.Context(), ids[1]))
		simtest.Must(c.t, a.Create(c.t.Context(), ids[1], &game{}))
		expectText(c.t, a.Discard(c.t.Context(), ids[1]), "a server has it")
	})
}

func TestAPauseAndItsEndAreSaved(t *testing.T) {
	inCluster(t, func(c *cluster) {
		n := c.add(1)
		id := c.create(n, 1, game{})[0]
		for _, paused := range []bool{true, false} {
			time.Sleep(2 * time.Second)
			if loop := n.Find(id).Loop(); paused {
				loop.Pause()
			} else {
				loop.Resume()
			}
			time.Sleep(time.Second)
			n.kill()
			n = c.add(1)
			time.Sleep(5 * time.Second)
			simtest.Equal(c.t, "paused", n.fleet.Stats().PausedLoops == 1, paused)
		}
	})
}

func TestStateThatWouldBeLostIsRefusedOrReported(t *testing.T) {
	type item struct{ charge int }
	type state struct {
		Speed float64
		Items []item
		cache int `json:"-"`
	}
	synctest.Test(t, func(t *testing.T) {
		reports := make(chan error, 100)
		host, _ := runHost(t, durable.Config[state]{Store: durabletest.NewStore(), Report: func(err error) { reports <- err }})
		expectText(t, host.Create(t.Context(), "x", &state{Items: []item{{1}}}), "Items[0].charge is unexported")
		simtest.Must(t, host.Create(t.Context(), "x", &state{cache: 1}))

		m := host.Find("x")
		simtest.Must(t, m.Loop().Post(func() { m.State.Items = []item{{1}} }))
		expectText(t, <-reports, "Items[0].charge is unexported")
		simtest.Must(t, m.Loop().Post(func() { m.State.Speed = math.NaN() }))
		expectText(t, <-reports, `match "x": it cannot be saved: json: unsupported value: NaN`)
		time.Sleep(5 * time.Second)
		if age := host.Stats().OldestUnsaved; age < 5*time.Second || len(reports) > 0 {
			t.Errorf("it has been unsaved for %v, with %d more reports", age, len(reports))
		}
	})
}

// countingStore counts the reads of a store.
type countingStore struct {
	durable.Store
	reads atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, keys []string, withBodies bool) ([]durable.Record, error) {
	s.reads.Add(1)
	return s.Store.Read(ctx, keys, withBodies)
}

func TestPlayersWhoAskAtOnceShareAFewReads(t *testing.T) {
	inCluster(t, func(c *cluster) {
		a := c.add(10)
		ids := c.create(a, 10, game{})
		store := new(countingStore)
		c.configure = func(cfg *durable.Config[game]) { store.Store, cfg.Store = cfg.Store, store }
		b := c.add(1)
		b.store.SetFault(durabletest.Fault{Delay: ms})
		var players sync.WaitGroup
		for i := range 5000 {
			players.Go(func() {
				if place, err := b.Where(c.t.Context(), ids[i%10]); err != nil || place.Addr != a.name {
					c.t.Errorf("Where gave %v, %v", place, err)
				}
			})
		}
		players.Wait()
		simtest.Near(c.t, "reads", store.reads.Load(), 12, 5)
	})
}

// A player who is sent to the address that they have just asked would ask again at once, until the match has started.
func TestWhereNeverSendsAPlayerBackToAServerThatLacksTheMatch(t *testing.T) {
	t.Run("after a restart at the same address", func(t *testing.T) {
		inCluster(t, func(c *cluster) {
			c.configure = func(cfg *durable.Config[game]) { cfg.Addr = "the one address" }
			before := c.add(5)
			simtest.Must(c.t, before.Create(c.t.Context(), "x", &game{}))
			before.store.SetFault(durabletest.Fault{Down: true})
			after := c.add(5)
			time.Sleep(500 * ms)
			_, err := after.Where(c.t.Context(), "x")
			expectError(c.t, "Where", err, durable.ErrWaiting)
			time.Sleep(2 * time.Second)
			place, err := after.Where(c.t.Context(), "x")
			simtest.Must(c.t, err)
			simtest.Equal(c.t, "the place", place, durable.Place{Addr: "the one address", Epoch: 2})
		})
	})
	t.Run("while the match is stopping", func(t *testing.T) {
		inCluster(t, func(c *cluster) {
			a := c.add(5)
			simtest.Must(c.t, a.Create(c.t.Context(), "x", &game{}))
			loop := a.Find("x").Loop()
			simtest.Must(c.t, loop.Post(func() { time.Sleep(200 * ms) }))
			loop.Stop()
			_, err := a.Where(c.t.Context(), "x")
			expectError(c.t, "Where", err, durable.ErrWaiting)
		})
	})
}
