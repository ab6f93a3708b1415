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
	serials atomic.Int64 // numbers the keepers

	mu      sync.Mutex
	keepers map[string]*keeper[G] // by id
	life    context.Context       // the keepers' context, which outlives that of Run by up to Grace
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

// New returns a Host for a fleet that has not been run, or an error that names what is wrong with cfg.
// A host uses the real clock, so test it in a testing/synctest bubble, and not on a simulated clock.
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

// Run runs the fleet and its matches until ctx ends. It then hands every match over, shuts the fleet
// down and returns nil. A match that no server has room for waits in the store. A host runs once.
//
// A call of [fleet.Fleet.Drain] also ends Run, but gradually: each match plays on until it ends or another server has room for it.
//
// Run returns an error if a match could not be handed over, and so goes back to its last checkpoint. That happens if the match
// is hung, or if the store is down for all of [Config.Grace]. An outage at any other time does not end Run.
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
	err := h.handOverAll(life, stopping)
	h.lease.resign()
	return errors.Join(err, h.shutDownFleet(life), <-fleetEnded)
}

// shutDownFleet waits only briefly, since no match is left to lose. A loop that is still there is hung, or is the user's own.
func (h *Host[G]) shutDownFleet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hungAfter)
	defer cancel()
	return h.fleet.Shutdown(ctx)
}

// addKeeper gives a match a keeper, and runs work on the keeper's own goroutine.
// It refuses if the host is leaving the cluster, or already has that match.
func (h *Host[G]) addKeeper(id string, work func(context.Context, *keeper[G]) error) error {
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
		h.removeKeeper(k)
		close(k.done)
	}()
	return nil
}

func (h *Host[G]) removeKeeper(k *keeper[G]) {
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

// writeUntilDone retries until the store answers. A write may have been applied though its reply was lost. So each
// retry sends the same versions, and such a write then finds its own version in the store and counts as a success.
func (s *server) writeUntilDone(ctx context.Context, writes []Write) ([]string, error) {
	return untilDone(ctx, func() ([]string, error) { return s.store.Write(ctx, writes) })
}

// signal sends on a channel of capacity one, unless a signal is already pending.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
