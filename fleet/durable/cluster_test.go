package durable_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// game is the state of a test's match. Two runs of one match never end alike, since Path tells where it has played.
type game struct {
	Ticks  int64
	Length int64 // it ends at this tick, unless that is zero
	Asleep bool
	Path   []string
}

// cluster is some servers on one store, in a synctest bubble.
type cluster struct {
	t     *testing.T
	store *durabletest.Store
	rate  takt.Rate
	// configure changes the config of the servers that are added afterwards, and onTick is called in every tick.
	configure func(*durable.Config[game])
	onTick    func(*node, *durable.Match[game]) error

	mu      sync.Mutex
	nodes   []*node
	results map[string][]game
	reports []error
}

// node is one server.
type node struct {
	*durable.Host[game]
	name  string
	fleet *fleet.Fleet
	store *durabletest.Store

	stop   context.CancelFunc
	ended  chan struct{}
	err    error // of Run
	killed atomic.Bool
	// A frozen process does nothing until this time, in Unix nanoseconds.
	frozenUntil atomic.Int64
}

// inCluster runs a test in a bubble, and then ends every server.
func inCluster(t *testing.T, test func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{t: t, store: durabletest.NewStore(), rate: takt.Hz(20), results: map[string][]game{}}
		defer func() {
			for _, n := range c.all() {
				n.store.SetFault(durabletest.Fault{})
				n.stop()
			}
			for _, n := range c.all() {
				<-n.ended
			}
			time.Sleep(time.Minute) // for the calls that a fault has delayed
		}()
		test(c)
	})
}

// add starts a server with room for so many matches.
func (c *cluster) add(room int) *node {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := &node{name: fmt.Sprint("server ", len(c.nodes)), store: c.store.Connect(), ended: make(chan struct{})}
	const reserve = 10 * time.Microsecond
	var err error
	n.fleet, err = fleet.New(fleet.Config{
		Workers: 1, MaxLoad: (float64(room) + 0.5) * reserve.Seconds() * c.rate.Hz(), SlowTick: time.Hour, Report: func(fleet.Incident) {},
	})
	simtest.Must(c.t, err)
	cfg := durable.Config[game]{
		Store: frozenStore{n}, Addr: n.name,
		Start: func(m *durable.Match[game]) fleet.LoopConfig {
			m.State.Path = append(m.State.Path, n.name)
			return fleet.LoopConfig{TickRate: c.rate, Reserve: reserve, Tick: func(tick fleet.Tick) error { return c.tick(n, m, tick) }}
		},
		Ended:  func(_ context.Context, id string, final *game) error { return c.noteResult(n, id, final) },
		Report: c.noteReport,
	}
	if c.configure != nil {
		c.configure(&cfg)
	}
	n.Host, err = durable.New(n.fleet, cfg)
	simtest.Must(c.t, err)
	ctx, stop := context.WithCancel(context.Background())
	n.stop, c.nodes = stop, append(c.nodes, n)
	go func() { n.err = n.Run(ctx); close(n.ended) }()
	return n
}

func (c *cluster) tick(n *node, m *durable.Match[game], tick fleet.Tick) error {
	n.thaw()
	g := m.State
	if g.Asleep {
		tick.Loop.SleepUntil(1 << 40)
		return nil
	}
	if g.Ticks++; g.Ticks != tick.Index {
		c.t.Errorf("%s ran tick %d of %s as its %dth", n.name, tick.Index, m.ID, g.Ticks)
	}
	if c.onTick != nil && !n.killed.Load() {
		if err := c.onTick(n, m); err != nil {
			return err
		}
	}
	if g.Length != 0 && g.Ticks >= g.Length {
		return takt.ErrStop
	}
	return nil
}

func (c *cluster) noteResult(n *node, id string, final *game) error {
	if n.thaw(); n.killed.Load() {
		return errors.New("the process is dead")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.results[id] = append(c.results[id], *final)
	return nil
}

func (c *cluster) noteReport(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reports = append(c.reports, err)
}

func (c *cluster) reported() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.reports...)
}

func (c *cluster) resultsOf(id string) []game {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.results[id])
}

func (c *cluster) all() []*node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.nodes)
}

// owners returns the living servers that are playing a match.
func (c *cluster) owners(id string) []*node {
	return slices.DeleteFunc(c.all(), func(n *node) bool { return n.killed.Load() || n.Find(id) == nil })
}

// playing returns the one server that has a match, and a copy of its state.
func (c *cluster) playing(id string) (*node, game) {
	c.t.Helper()
	owners := c.owners(id)
	if len(owners) != 1 {
		c.t.Fatalf("%d servers are playing %s; want 1. Reports: %v", len(owners), id, c.reported())
	}
	var state game
	m := owners[0].Find(id)
	simtest.Must(c.t, m.Loop().Call(c.t.Context(), func() { state = *m.State }))
	return owners[0], state
}

// create starts so many matches, which are named by their numbers.
func (c *cluster) create(n *node, count int, state game) (ids []string) {
	c.t.Helper()
	for i := range count {
		id := fmt.Sprint("match ", i)
		simtest.Must(c.t, n.Create(c.t.Context(), id, &state))
		ids = append(ids, id)
	}
	return ids
}

// kill is kill -9: nothing that the process does afterwards is seen.
func (n *node) kill() { n.killed.Store(true) }

// freeze is SIGSTOP, and SIGCONT so much later.
func (n *node) freeze(length time.Duration) { n.frozenUntil.Store(time.Now().Add(length).UnixNano()) }

func (n *node) thaw() { time.Sleep(time.Until(time.Unix(0, n.frozenUntil.Load()))) }

// leave is SIGTERM. It returns the error of Run.
func (n *node) leave() error {
	n.stop()
	<-n.ended
	return n.err
}

// frozenStore is a node's connection. A frozen process neither sends a call nor sees its reply, whatever its deadline.
type frozenStore struct{ *node }

func through[T any](n *node, call func() (T, error)) (result T, err error) {
	if n.thaw(); n.killed.Load() {
		return result, errors.New("the process is dead")
	}
	defer n.thaw()
	return call()
}

func (s frozenStore) Write(ctx context.Context, writes []durable.Write) ([]string, error) {
	return through(s.node, func() ([]string, error) { return s.store.Write(ctx, writes) })
}

func (s frozenStore) Read(ctx context.Context, keys []string, withBodies bool) ([]durable.Record, error) {
	return through(s.node, func() ([]durable.Record, error) { return s.store.Read(ctx, keys, withBodies) })
}

func (s frozenStore) List(ctx context.Context, owner string) ([]string, error) {
	return through(s.node, func() ([]string, error) { return s.store.List(ctx, owner) })
}

func (s frozenStore) Owners(ctx context.Context) ([]string, error) {
	return through(s.node, func() ([]string, error) { return s.store.Owners(ctx) })
}

func expectError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s gave %v; want %v", what, got, want)
	}
}
