package fleet_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
	// batching is how late a tick may be on a perfect clock: a least sleep and a slot.
	batching = 266 * us
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a fleet under test, on a simulated clock or in a synctest bubble.
type rig struct {
	*fleet.Fleet
	t   testing.TB
	sim *clock.Sim

	mu        sync.Mutex
	incidents []fleet.Incident
}

func newRig(t testing.TB, cfg fleet.Config) *rig {
	t.Helper()
	r := &rig{t: t}
	if cfg.Report == nil {
		cfg.Report = func(incident fleet.Incident) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.incidents = append(r.incidents, incident)
		}
	}
	var err error
	r.Fleet, err = fleet.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func simulate(t testing.TB, cfg clock.SimConfig) *rig {
	t.Helper()
	sim := clock.NewSim(cfg)
	r := newRig(t, fleet.Config{Clock: sim})
	r.sim = sim
	return r
}

// runFor runs the fleet to its end, and returns its last Stats.
func (r *rig) runFor(d time.Duration) (stats fleet.Stats) {
	ctx, cancel := context.WithCancel(context.Background())
	end := func() { stats = r.Stats(); cancel() }
	if r.sim != nil {
		r.sim.At(d, end)
	} else {
		time.AfterFunc(d, end)
	}
	_ = r.Run(ctx)
	return stats
}

// match records what its loop did. It has no lock, so the race detector sees any
// tick that is not ordered after the last.
type match struct {
	*fleet.Loop
	ticks  []fleet.Tick
	latest time.Duration // the worst lateness
}

// add adds a match, whose tick may be nil.
func (r *rig) add(cfg fleet.LoopConfig) *match {
	r.t.Helper()
	m, tick := &match{}, cfg.Tick
	cfg.Tick = func(t fleet.Tick) error {
		m.ticks, m.latest = append(m.ticks, t), max(m.latest, r.Now()-t.Due)
		if tick == nil {
			return nil
		}
		return tick(t)
	}
	var err error
	m.Loop, err = r.Add(cfg)
	if err != nil {
		r.t.Fatal(err)
	}
	return m
}

func (r *rig) addMany(n int, cfg fleet.LoopConfig) []*match {
	matches := make([]*match, n)
	for i := range matches {
		matches[i] = r.add(cfg)
	}
	return matches
}

// costing returns a tick that takes d of simulated time.
func (r *rig) costing(d time.Duration) func(fleet.Tick) error {
	return func(fleet.Tick) error { r.sim.Advance(d); return nil }
}

// on returns a tick that acts only at one index.
func on(index int64, act func(fleet.Tick)) func(fleet.Tick) error {
	return func(tick fleet.Tick) error {
		if tick.Index == index {
			act(tick)
		}
		return nil
	}
}

// expectUnharmed checks that each match ran every tick due in a run, in order and
// on its grid, and no later than bound.
func expectUnharmed(t *testing.T, matches []*match, rate takt.Rate, run, bound time.Duration) {
	t.Helper()
	for i, m := range matches {
		if dropped := m.Ledger().DroppedTicks; dropped != 0 || int64(len(m.ticks)) < rate.Ticks(run-bound) || m.latest > bound {
			t.Fatalf("match %d ran %d ticks, dropped %d and was up to %v late; want %d, none and %v",
				i, len(m.ticks), dropped, m.latest, rate.Ticks(run-bound), bound)
		}
		origin := m.ticks[0].Due - rate.Duration(1)
		for k, tick := range m.ticks {
			if index := int64(k + 1); tick.Index != index || tick.Due != origin+rate.Duration(index) {
				t.Fatalf("match %d: tick %d is %+v; want it due at %v", i, index, tick, origin+rate.Duration(index))
			}
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
