package agones_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

type game struct{ Ticks int64 }

// deployment is servers with durable hosts on one store.
type deployment struct {
	t       *testing.T
	store   *durabletest.Store
	hosts   []*host
	running sync.WaitGroup

	mu     sync.Mutex
	builds map[string][]string // on which each match has started
}

type host struct {
	*server
	*durable.Host[game]
	firstMatch chan struct{}
}

func inDeployment(t *testing.T, test func(*testing.T, *deployment)) {
	synctest.Test(t, func(t *testing.T) {
		d := &deployment{t: t, store: durabletest.NewStore(), builds: map[string][]string{}}
		t.Cleanup(d.running.Wait) // the test's context has ended by then
		test(t, d)
	})
}

func (d *deployment) add(build string) *host {
	s, ctx := startAdapter(d.t, newMock(rooms), agones.Config{})
	h := &host{server: s, firstMatch: make(chan struct{})}
	noteMatch := sync.OnceFunc(func() { close(h.firstMatch) })
	var err error
	h.Host, err = durable.New(s.fleet, durable.Config[game]{Store: d.store, Start: func(m *durable.Match[game]) fleet.LoopConfig {
		noteMatch()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.builds[m.ID] = append(d.builds[m.ID], build)
		return fleet.LoopConfig{TickRate: takt.Hz(10), Reserve: roomCost, Tick: func(tick fleet.Tick) error {
			if m.State.Ticks++; m.State.Ticks != tick.Index {
				d.t.Errorf("%s has had %d ticks at tick %d", m.ID, m.State.Ticks, tick.Index)
			}
			return nil
		}}
	}})
	simtest.Must(d.t, err)
	d.running.Go(func() {
		if err := h.Run(ctx); err != nil {
			d.t.Error(err)
		}
	})
	d.hosts = append(d.hosts, h)
	return h
}

// addOld adds servers of the old build, each with six matches and so with room for more.
func (d *deployment) addOld(servers int) []*host {
	for i := range servers {
		h := d.add("old")
		for j := range 6 {
			simtest.Must(d.t, h.Create(d.t.Context(), fmt.Sprint("match ", i, ".", j), &game{}))
		}
		time.Sleep(330 * time.Millisecond) // so that they do not read their labels at the same moment
	}
	time.Sleep(settle)
	return d.hosts
}

// label does what allocationOverflow does to the Allocated servers, once the old build has no Ready one.
func label(hosts []*host) {
	for _, h := range hosts {
		h.edit(func(m *mock) { m.drainLabel = true })
	}
}

func (d *deployment) wantEachMatchMovedOnce(matches int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	simtest.Equal(d.t, "matches", len(d.builds), matches)
	for id, builds := range d.builds {
		simtest.Equal(d.t, "the builds of "+id, fmt.Sprint(builds), "[old new]")
	}
}

func TestAFleetUpdateMovesEachMatchOnceToTheNewBuild(t *testing.T) {
	inDeployment(t, func(t *testing.T, d *deployment) {
		old := d.addOld(3)
		d.add("new")
		d.add("new")
		time.Sleep(settle)
		label(old)
		time.Sleep(3 * settle) // the old servers take turns
		d.wantEachMatchMovedOnce(18)
		for _, h := range old {
			simtest.Equal(t, "an old server", h.currentState(), "Shutdown")
		}
	})
}

func TestMatchesOfAnUpdateWaitForServersThatAreLate(t *testing.T) {
	inDeployment(t, func(t *testing.T, d *deployment) {
		label(d.addOld(3))
		time.Sleep(time.Minute)
		late := []*host{d.add("new"), d.add("new")}
		time.Sleep(3 * settle)
		d.wantEachMatchMovedOnce(18)
		for _, h := range late {
			simtest.Equal(t, "a new server", h.currentState(), "Allocated")
		}
	})
}

func TestAReadyServerThatClaimsMatchesIsAllocatedAtOnce(t *testing.T) {
	inDeployment(t, func(t *testing.T, d *deployment) {
		evicted, spare := d.addOld(1)[0], d.add("new")
		spare.want(t, settle, "Ready 0/10")
		evicted.stop()
		<-spare.firstMatch
		time.Sleep(51 * time.Millisecond)
		simtest.Equal(t, "the state", spare.currentState(), "Allocated")
		spare.want(t, settle, "Allocated 6/10")
	})
}
