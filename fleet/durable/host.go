package durable

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/internal/owner"
)

// Host runs durable matches on one server's fleet. Its methods are safe from any goroutine.
type Host[G any] struct {
	cfg   Config[G]
	fleet *fleet.Fleet
	*server

	ran     atomic.Bool
	serials atomic.Int64 // of the keepers

	mu      sync.Mutex
	keepers map[string]*keeper[G] // by id
	life    context.Context       // from the start of Run until its matches have left, or Grace has passed
}

// server is the part of a host that does not depend on the type of its matches: its name, and its dealings with the store.
type server struct {
	// name is new in each process, so a restarted server takes over its old matches as any other would.
	name     string
	began    time.Time
	versions atomic.Uint64

	store  *watchedStore
	writes *batcher[Write, string]
	reads  *batcher[string, reading]

	generation generation
	lease      lease
	counts     counts
}

// New returns a Host on a fleet that has not been run, or an error that names what is wrong with cfg.
// It keeps real time, so test it in a testing/synctest bubble, and not on a simulated clock.
func New[G any](f *fleet.Fleet, cfg Config[G]) (*Host[G], error) {
	if f == nil {
		return nil, errors.New("durable: the fleet is nil; want the result of fleet.New")
	}
	cfg, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	s := &server{
		name: serverPrefix + rand.Text(), began: time.Now(),
		store: &watchedStore{store: cfg.Store, timeout: cfg.Lease * 2 / 3, report: cfg.Report},
	}
	s.writes = newBatcher(s.writeUntilDone, func(w Write) int { return len(w.Body) })
	s.reads = newBatcher(s.readHeads, func(key string) int { return len(key) })
	s.generation.settleFor = cfg.Lease
	s.lease.init(s, f, cfg.Addr, cfg.Lease)
	h := &Host[G]{cfg: cfg, fleet: f, server: s, keepers: map[string]*keeper[G]{}}
	owner.Set(f, h)
	return h, nil
}

// Run runs the fleet and its matches until ctx ends. It then hands every match on, shuts the fleet
// down and returns nil. A match that no server has room for waits in the store. A host runs once.
//
// A call of [fleet.Fleet.Drain] ends it too, but with no hurry: each match plays on until another server has room for it, or it ends.
//
// It returns an error if a match had to go back to its last checkpoint: because it was hung, or
// because the store was away for all of [Config.Grace]. An outage at any other time does not end it.
func (h *Host[G]) Run(ctx context.Context) error {
	if h.ran.Swap(true) {
		return errors.New("durable: the host has already been run")
	}
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer background.Wait()
	defer end(fleet.ErrClosed)
	h.mu.Lock()
	h.life = life
	h.mu.Unlock()

	stopping, stop := context.WithCancel(ctx)
	defer stop()
	claiming, stopClaiming := context.WithCancel(stopping)
	defer stopClaiming()
	fleetEnded := make(chan error, 1)
	background.Go(func() { fleetEnded <- h.fleet.Run(context.WithoutCancel(ctx)); stop() })
	background.Go(func() { h.writes.run(life) })
	background.Go(func() { h.reads.run(life) })
	background.Go(func() { h.lease.run(life) })
	background.Go(func() { newClaimer(h).run(claiming) })
	background.Go(func() {
		if <-stopping.Done(); sleep(life, h.cfg.Grace) {
			end(fmt.Errorf("the store has not taken it within Grace, %v", h.cfg.Grace))
		}
	})

	select {
	case <-stopping.Done():
	case <-h.lease.fleetDraining:
		stopClaiming()
	}
	err := h.handOnAll(life, stopping)
	h.lease.resign()
	return errors.Join(err, h.shutDownFleet(life), <-fleetEnded)
}

// shutDownFleet waits only briefly, since no match is left to lose. A loop that is still there is hung, or is the user's own.
func (h *Host[G]) shutDownFleet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hungAfter)
	defer cancel()
	return h.fleet.Shutdown(ctx)
}

// enlist gives a match its keeper, which does its work on a goroutine of its own. It refuses if the host is leaving, or has that match already.
func (h *Host[G]) enlist(id string, work func(context.Context, *keeper[G]) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.lease.leaving.Load():
		return fmt.Errorf("%w: it is draining", fleet.ErrFull)
	case h.keepers[id] != nil:
		return fmt.Errorf("%w: %q", ErrExists, id)
	}
	k, life := newKeeper(h, id), h.life
	h.keepers[id] = k
	go func() {
		k.outcome = work(life, k)
		h.dismiss(k)
		close(k.done)
	}()
	return nil
}

func (h *Host[G]) dismiss(k *keeper[G]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.keepers[k.id] == k {
		delete(h.keepers, k.id)
	}
}

func (h *Host[G]) keeperOf(id string) *keeper[G] {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.keepers[id]
}

func (h *Host[G]) allKeepers() []*keeper[G] {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.keepers))
}

func (s *server) newVersion() string {
	return s.name[len(serverPrefix):] + strconv.FormatUint(s.versions.Add(1), 36)
}

// writeUntilDone repeats the very same writes, so a lost reply does no harm: a write that was applied finds its own version there.
func (s *server) writeUntilDone(ctx context.Context, writes []Write) ([]string, error) {
	return untilDone(ctx, func() ([]string, error) { return s.store.Write(ctx, writes) })
}

// signal leaves a note in a channel with room for one, unless there is one already.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
