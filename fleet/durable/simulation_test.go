package durable_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

var (
	seeds     = flag.Uint64("seeds", 200, "how many clusters to simulate")
	firstSeed = flag.Uint64("seed", 0, "the first one's seed")
)

// TestSimulation runs real hosts and fleets through kills, pauses, partitions, lost replies, slow calls, deploys and full
// servers. A seed fixes the faults and their times. The order of goroutines within one instant is Go's, so repeat a seed with -count.
func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+simtest.Seeds(*seeds) && !t.Failed(); seed++ {
		inCluster(t, func(c *cluster) {
			s := &story{cluster: c, random: rand.New(rand.NewPCG(seed, 36)), accepted: map[string]bool{}}
			if err := s.play(); err != nil {
				c.t.Errorf("-seed %d -seeds 1: %v\nafter %q\nreports: %v", seed, err, s.told, c.reported())
			}
		})
	}
}

// story is one seed's run.
type story struct {
	*cluster
	random *rand.Rand
	told   []string
	calmAt time.Time // when the last fault ends

	creating sync.WaitGroup
	lock     sync.Mutex
	accepted map[string]bool // by id: whether Create returned nil
}

const matchesInAStory = 5

func (s *story) upTo(longest time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(longest)))
}

func (s *story) play() error {
	s.rate = takt.Hz(4)
	for range 2 + s.random.IntN(2) {
		s.add(1 + s.random.IntN(matchesInAStory))
		time.Sleep(s.upTo(250 * ms))
	}
	events := slices.Repeat([]func(*node){s.createOn}, matchesInAStory)
	for range 1 + s.random.IntN(3) {
		events = slices.Insert(events, 1+s.random.IntN(len(events)), s.trouble)
	}
	for _, event := range events {
		alive := slices.DeleteFunc(s.all(), func(n *node) bool { return n.killed.Load() })
		event(alive[s.random.IntN(len(alive))])
		time.Sleep(s.upTo(time.Second))
	}
	time.Sleep(time.Until(s.calmAt))
	s.add(matchesInAStory) // the others may all be full
	time.Sleep(3 * time.Second)
	s.creating.Wait()
	if err := s.checkOwners(); err != nil {
		return err
	}
	for _, n := range s.all() {
		n.stop()
	}
	time.Sleep(2 * time.Second)
	return s.checkResults()
}

// createOn gives some matches so few ticks that they end during the trouble.
func (s *story) createOn(n *node) {
	s.lock.Lock()
	defer s.lock.Unlock()
	id, state := fmt.Sprint("match ", len(s.accepted)), game{Length: int64(s.random.IntN(16)), Asleep: s.random.IntN(8) == 0}
	s.accepted[id] = false
	ctx, cancel := context.WithTimeout(s.t.Context(), s.upTo(2*time.Second))
	s.creating.Go(func() {
		defer cancel()
		err := n.Create(ctx, id, &state)
		s.lock.Lock()
		defer s.lock.Unlock()
		s.accepted[id] = err == nil
	})
}

func (s *story) trouble(n *node) {
	length := s.upTo(5 * time.Second)
	lasts := length
	afflict := func(fault durabletest.Fault, nodes ...*node) {
		lasts += fault.Delay
		for _, n := range nodes {
			n.store.SetFault(fault)
			time.AfterFunc(length, func() { n.store.SetFault(durabletest.Fault{}) })
		}
	}
	kind := []string{"kill", "pause", "partition", "lost replies", "slow calls", "outage", "deploy"}[s.random.IntN(7)]
	switch kind {
	case "kill":
		n.kill()
		s.add(1 + s.random.IntN(matchesInAStory))
		lasts = 0
	case "pause":
		n.freeze(length)
	case "partition":
		afflict(durabletest.Fault{Down: true}, n)
	case "lost replies":
		afflict(durabletest.Fault{LoseReplies: true}, n)
	case "slow calls":
		afflict(durabletest.Fault{Delay: s.upTo(4 * time.Second)}, n)
	case "outage":
		afflict(durabletest.Fault{Down: true}, s.all()...)
	case "deploy":
		n.stop()
		s.add(1 + s.random.IntN(matchesInAStory))
		lasts = 0
	}
	s.told = append(s.told, fmt.Sprintf("%s: %s of %s for %v", time.Now().Format("05.000"), kind, n.name, length))
	if end := time.Now().Add(lasts); end.After(s.calmAt) {
		s.calmAt = end
	}
}

// checkOwners wants each accepted match to be playing on one server, or to have ended. No match may be on two.
func (s *story) checkOwners() error {
	for id, accepted := range s.accepted {
		owners := len(s.owners(id))
		if owners == 0 && accepted {
			time.Sleep(ms) // it may have ended in this very instant
		}
		if ended := len(s.resultsOf(id)) > 0; owners > 1 || accepted && owners == 0 && !ended || owners == 1 && ended && len(s.owners(id)) == 1 {
			return fmt.Errorf("%s is on %d servers 3 s after the last fault, with the results %v", id, owners, s.resultsOf(id))
		}
	}
	return nil
}

// checkResults wants one final state for each match. Once every server has left, each accepted match has that, or waits in the store.
func (s *story) checkResults() error {
	for id, accepted := range s.accepted {
		results := s.resultsOf(id)
		if slices.ContainsFunc(results, func(g game) bool { return !reflect.DeepEqual(g, results[0]) }) {
			return fmt.Errorf("%s has two final states: %v", id, results)
		}
		records, err := s.store.Read(s.t.Context(), []string{"match/" + id}, false)
		if err != nil || accepted && len(results) == 0 && records[0].Owner != "waiting" {
			return errors.Join(err, fmt.Errorf("%s is lost: its record is %q", id, records))
		}
	}
	return nil
}

// unfenced is a store that applies every write, whatever the version.
type unfenced struct{ durable.Store }

func (u unfenced) Write(ctx context.Context, writes []durable.Write) ([]string, error) {
	var versions []string
	for _, w := range writes {
		present, err := u.Read(ctx, []string{w.Key}, false)
		if err != nil {
			return nil, err
		}
		w.Over = present[0].Version
		version, err := u.Store.Write(ctx, []durable.Write{w})
		if err != nil {
			return nil, err
		}
		versions = append(versions, version...)
	}
	return versions, nil
}

func TestTheSimulationFindsTwoResultsWithoutTheFence(t *testing.T) {
	found := false
	for seed := uint64(0); seed < 1000 && !found; seed++ {
		inCluster(t, func(c *cluster) {
			c.configure = func(cfg *durable.Config[game]) { cfg.Store = unfenced{cfg.Store} }
			s := &story{cluster: c, random: rand.New(rand.NewPCG(seed, 36)), accepted: map[string]bool{}}
			_ = s.play() // it may fail earlier, in another way
			for id := range s.accepted {
				results := s.resultsOf(id)
				found = found || len(results) > 1 && !reflect.DeepEqual(results[0], results[1])
			}
		})
	}
	if !found {
		t.Error("no match had two final states")
	}
}
