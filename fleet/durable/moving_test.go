package durable_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestACrashCostsUnderASecondOfPlay(t *testing.T) {
	for _, at := range []time.Duration{100 * ms, 5 * time.Second, 5333 * ms} {
		inCluster(t, func(c *cluster) {
			var mu sync.Mutex
			reached := map[string]int64{}
			a, b := c.add(200), c.add(200)
			c.onTick = func(n *node, m *durable.Match[game]) error {
				mu.Lock()
				defer mu.Unlock()
				if n == b && reached[m.ID]-m.State.Ticks >= 20 {
					c.t.Errorf("%s went back from tick %d to %d", m.ID, reached[m.ID], m.State.Ticks)
				}
				reached[m.ID] = m.State.Ticks
				return nil
			}
			ids := c.create(a, 200, game{})
			time.Sleep(at)
			a.kill()
			time.Sleep(2100 * ms)
			for _, id := range ids {
				c.playing(id)
				place, err := b.Where(c.t.Context(), id)
				simtest.Must(c.t, err)
				simtest.Equal(c.t, "the place", place, durable.Place{Addr: b.name, Epoch: 2})
			}
			simtest.Equal(c.t, "takeovers", b.Stats().Takeovers, 200)
			time.Sleep(time.Second)
			owners, _ := c.store.Owners(c.t.Context())
			simtest.Equal(c.t, "owners, once the dead one's record is deleted", len(owners), 2)
		})
	}
}

func TestARollingDeployLosesNoTick(t *testing.T) {
	inCluster(t, func(c *cluster) {
		var ticks atomic.Int64
		c.onTick = func(*node, *durable.Match[game]) error { ticks.Add(1); return nil }
		old := []*node{c.add(300), c.add(300), c.add(300)}
		ids := c.create(old[0], 300, game{Length: 100})
		for _, n := range old {
			time.Sleep(700 * ms)
			c.add(300)
			simtest.Must(c.t, n.leave())
		}
		time.Sleep(3 * time.Second)
		simtest.Equal(c.t, "ticks run", ticks.Load(), 300*100)
		for _, id := range ids {
			simtest.Equal(c.t, "results", len(c.resultsOf(id)), 1)
		}
		for _, n := range c.all() {
			simtest.Equal(c.t, "dropped ticks", n.fleet.Stats().DroppedTicks, 0)
		}
		simtest.Must(c.t, c.reported())
	})
}

// These are the ways in which a hand-over from one server to another can lose a match, or give it two results.
func TestADeployInTroubleLosesNothing(t *testing.T) {
	during := func(n *node, fault durabletest.Fault, length time.Duration) {
		n.store.SetFault(fault)
		time.AfterFunc(length, func() { n.store.SetFault(durabletest.Fault{}) })
	}
	for name, trouble := range map[string]func(from, to *node){
		"replies to the leaver are lost": func(from, _ *node) {
			time.AfterFunc(100*ms, func() { during(from, durabletest.Fault{LoseReplies: true}, 900*ms) })
		},
		"replies to the peer are lost": func(_, to *node) { during(to, durabletest.Fault{LoseReplies: true}, 3*time.Second) },
		"each call takes 250 ms": func(from, to *node) {
			during(from, durabletest.Fault{Delay: 250 * ms}, 10*time.Second)
			during(to, durabletest.Fault{Delay: 250 * ms}, 10*time.Second)
		},
		"the peer is stopped for 23 s":   func(_, to *node) { to.freeze(23 * time.Second) },
		"both leave at once":             func(_, to *node) { to.stop() },
		"the store is away for a second": func(from, _ *node) { during(from, durabletest.Fault{Down: true}, 900*ms) },
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				var ticks atomic.Int64
				c.onTick = func(*node, *durable.Match[game]) error { ticks.Add(1); return nil }
				from, to := c.add(4), c.add(4)
				ids := c.create(from, 4, game{Length: 200})
				time.Sleep(2 * time.Second)
				trouble(from, to)
				simtest.Must(c.t, from.leave())
				time.Sleep(25 * time.Second)
				c.add(4)
				time.Sleep(10 * time.Second)
				simtest.Equal(c.t, "ticks run", ticks.Load(), 4*200)
				for _, id := range ids {
					simtest.Equal(c.t, "results", len(c.resultsOf(id)), 1)
				}
			})
		})
	}
}

func TestAMatchWithNoRoomWaitsInTheStore(t *testing.T) {
	inCluster(t, func(c *cluster) {
		from, to := c.add(4), c.add(2)
		ids := c.create(from, 4, game{})
		expectError(c.t, "Create on a full server", from.Create(c.t.Context(), "fifth", &game{}), fleet.ErrFull)
		_, err := to.Where(c.t.Context(), "fifth")
		expectError(c.t, "Where of the refused match", err, durable.ErrNotFound)

		simtest.Must(c.t, from.leave())
		time.Sleep(time.Minute)
		waiting := 0
		for _, id := range ids {
			if _, err := to.Where(c.t.Context(), id); errors.Is(err, durable.ErrWaiting) {
				waiting++
			}
		}
		if stats := to.Stats(); waiting != 2 || stats.Waiting != 2 || stats.Matches != 2 {
			c.t.Errorf("%d are waiting, and the stats are %+v", waiting, stats)
		}
		c.add(2)
		time.Sleep(300 * ms)
		for _, id := range ids {
			owner, _ := c.playing(id)
			place, err := from.Where(c.t.Context(), id)
			simtest.Must(c.t, err)
			simtest.Equal(c.t, "where the server that has left says it is", place.Addr, owner.name)
		}
	})
}

func TestAServerThatWasStoppedGivesNoSecondResult(t *testing.T) {
	for _, length := range []time.Duration{3 * time.Second, time.Minute} { // its peer has finished the match only in the second
		inCluster(t, func(c *cluster) {
			a, b := c.add(4), c.add(4)
			ids := c.create(a, 4, game{Length: 100})
			time.Sleep(4900 * ms)
			a.freeze(length)
			time.Sleep(length + 5*time.Second)
			for _, id := range ids {
				if results := c.resultsOf(id); len(results) != 1 || results[0].Path[len(results[0].Path)-1] != b.name {
					c.t.Errorf("%s has the results %v; want one, from %s", id, results, b.name)
				}
			}
			simtest.Equal(c.t, "lost", a.Stats().Lost, 4)
		})
	}
}

func TestAStaleOwnerStopsEvenASleepingMatch(t *testing.T) {
	inCluster(t, func(c *cluster) {
		reasons := make(chan error, 2)
		c.configure = func(cfg *durable.Config[game]) {
			start := cfg.Start
			cfg.Start = func(m *durable.Match[game]) fleet.LoopConfig {
				loop := start(m)
				loop.OnStop = func(reason error) { reasons <- reason }
				return loop
			}
		}
		a, b := c.add(1), c.add(1)
		id := c.create(a, 1, game{Asleep: true})[0]
		time.Sleep(time.Minute)
		simtest.Equal(c.t, "saves of a sleeping match", a.Stats().Saves, 1)
		a.store.SetFault(durabletest.Fault{Down: true})
		time.Sleep(5 * time.Second)
		a.store.SetFault(durabletest.Fault{})
		time.Sleep(500 * ms)
		owner, _ := c.playing(id)
		simtest.Equal(c.t, "the owner", owner, b)
		expectError(c.t, "OnStop", <-reasons, fleet.ErrSuspended)
	})
}

func TestNoMatchMovesAfterAnOutageOfTheStore(t *testing.T) {
	for _, fault := range []durabletest.Fault{{Down: true}, {LoseReplies: true}, {Delay: 900 * ms}, {Delay: 20 * time.Second}} {
		inCluster(t, func(c *cluster) {
			a := c.add(10)
			ids := c.create(a, 10, game{})
			for range 3 {
				time.Sleep(77 * ms)
				c.add(10)
			}
			for _, n := range c.all() {
				n.store.SetFault(fault)
			}
			time.Sleep(time.Minute)
			if stats := a.Stats(); fault.Delay != 900*ms && (stats.OldestUnsaved < time.Minute || stats.StoreErrors == 0 || !stats.StoreFailing) {
				c.t.Errorf("the stats are %+v", stats)
			}
			for _, n := range c.all() {
				n.store.SetFault(durabletest.Fault{})
			}
			time.Sleep(25 * time.Second)
			for _, id := range ids {
				simtest.Equal(c.t, "the epoch", a.Find(id).Epoch, 1)
			}
			simtest.Equal(c.t, "dropped ticks", a.fleet.Stats().DroppedTicks, 0)
			simtest.Near(c.t, "the oldest unsaved", a.Stats().OldestUnsaved, 450*ms, 450*ms)
		})
	}
}

func TestAStoreThatComesBackEmptyLosesNoRunningMatch(t *testing.T) {
	for _, state := range []game{{}, {Asleep: true}} {
		inCluster(t, func(c *cluster) {
			a, b := c.add(10), c.add(20)
			ids := c.create(a, 10, state)
			time.Sleep(3 * time.Second)
			c.store.Wipe()
			_, err := b.Where(c.t.Context(), ids[0])
			expectError(c.t, "Where", err, durable.ErrWaiting)
			expectError(c.t, "Create", b.Create(c.t.Context(), ids[0], &game{}), durable.ErrExists)
			a.kill()
			time.Sleep(3 * time.Second)
			for _, id := range ids {
				if _, got := c.playing(id); !state.Asleep && got.Ticks < 60 {
					c.t.Errorf("%s is at tick %d", id, got.Ticks)
				}
			}
		})
	}
}

func TestRunSaysWhatItCouldNotHandOn(t *testing.T) {
	inCluster(t, func(c *cluster) {
		hung := make(chan struct{})
		defer close(hung)
		a, b := c.add(3), c.add(3)
		c.onTick = func(n *node, m *durable.Match[game]) error {
			if n == a && m.ID == "match 1" && m.State.Ticks == 50 {
				<-hung
			}
			return nil
		}
		ids := c.create(a, 3, game{})
		time.Sleep(3 * time.Second)
		if err := a.leave(); err == nil || !strings.Contains(err.Error(), `1 of 3 matches were not handed on as they stood, such as "match 1"`) {
			c.t.Errorf("Run gave %v", err)
		}
		for _, id := range ids {
			c.playing(id)
		}

		b.store.SetFault(durabletest.Fault{Down: true})
		if err := b.leave(); err == nil || !strings.Contains(err.Error(), "3 of 3") || !strings.Contains(err.Error(), "Grace") {
			c.t.Errorf("Run gave %v", err)
		}
		c.add(3)
		time.Sleep(2 * time.Second)
		for _, id := range ids {
			c.playing(id)
		}
	})
}

func TestADrainMovesMatchesOnlyAsOthersHaveRoom(t *testing.T) {
	inCluster(t, func(c *cluster) {
		old := []*node{c.add(6), c.add(6), c.add(6)}
		var ids []string
		for i := range 18 {
			ids = append(ids, fmt.Sprint("match ", i))
			simtest.Must(c.t, old[i%3].Create(c.t.Context(), ids[i], &game{}))
		}
		for _, n := range old {
			go func() { _ = n.fleet.Drain(context.Background(), nil) }()
		}
		for range 3 {
			time.Sleep(time.Minute)
			for _, id := range ids {
				c.playing(id)
			}
			c.add(6)
		}
		for _, n := range old {
			<-n.ended
			simtest.Must(c.t, n.err)
			expectError(c.t, "Create", n.Create(c.t.Context(), "late", &game{}), fleet.ErrFull)
		}
		time.Sleep(50 * ms)
		for _, id := range ids {
			if _, state := c.playing(id); len(state.Path) != 2 || state.Ticks < 180*20 {
				c.t.Errorf("%s is %+v", id, state)
			}
		}
	})
}

func TestADrainWithNoPeerLetsMatchesFinishUntilTheContextEnds(t *testing.T) {
	inCluster(t, func(c *cluster) {
		a := c.add(2)
		simtest.Must(c.t, a.Create(c.t.Context(), "short", &game{Length: 1000}))
		simtest.Must(c.t, a.Create(c.t.Context(), "endless", &game{}))
		go func() { _ = a.fleet.Drain(context.Background(), nil) }()
		time.Sleep(time.Minute)
		simtest.Equal(c.t, "results", len(c.resultsOf("short")), 1)
		simtest.Must(c.t, a.leave())
		c.add(1)
		time.Sleep(time.Second)
		c.playing("endless")
	})
}

func TestAStuckFleetGivesItsMatchesUp(t *testing.T) {
	inCluster(t, func(c *cluster) {
		hung := make(chan struct{})
		a, b := c.add(3), c.add(3)
		c.onTick = func(n *node, m *durable.Match[game]) error {
			if n == a && m.State.Ticks == 50 {
				<-hung
			}
			return nil
		}
		ids := c.create(a, 3, game{})
		time.Sleep(16 * time.Second)
		simtest.Equal(c.t, "matches taken", b.Stats().Matches, 3)
		close(hung)
		time.Sleep(time.Second)
		c.playing(ids[0])
	})
}

func TestCatchingUpOnArrivalDoesNotStopFurtherClaims(t *testing.T) {
	inCluster(t, func(c *cluster) {
		a, b := c.add(2000), c.add(2000)
		c.onTick = func(*node, *durable.Match[game]) error { time.Sleep(50 * time.Microsecond); return nil }
		c.create(a, 300, game{})
		time.Sleep(time.Second)
		b.store.SetFault(durabletest.Fault{Delay: 40 * ms})
		a.kill()
		time.Sleep(3 * time.Second)
		simtest.Equal(c.t, "matches taken", b.Stats().Matches, 300)
	})
}
