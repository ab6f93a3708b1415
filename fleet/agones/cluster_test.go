package agones_test

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/internal/testkit/simtest"
)

var seeds = flag.Uint64("seeds", 1, "how many clusters to simulate")

// cluster follows the rules of Agones' packed allocation and its counter autoscaler.
type cluster struct {
	t       *testing.T
	servers []*server
	// queued groups were refused, and ask again in the next batch.
	queued, refusals int
}

const (
	buffer = 100 // rooms
	// The allocator takes its requests in batches, and gives each server at most one of a batch.
	batchEvery = 500 * time.Millisecond
)

type view struct {
	*server
	state           string
	count, capacity int64
}

// views returns the servers in the order in which they are allocated: the Allocated first, then the fullest.
func (c *cluster) views() (views []view) {
	for _, s := range c.servers {
		s.with(func() { views = append(views, view{s, s.state, s.count, s.capacity}) })
	}
	slices.SortStableFunc(views, func(a, b view) int {
		return cmp.Or(cmp.Compare(a.state, b.state), cmp.Compare(a.capacity-a.count, b.capacity-b.count))
	})
	return views
}

// allocateBatch returns the server of each group that has got a room.
func (c *cluster) allocateBatch(groups int) (chosen []*server) {
	c.queued += groups
	for _, v := range c.views() {
		if c.queued > 0 && v.allocate() {
			chosen, c.queued = append(chosen, v.server), c.queued-1
		}
	}
	c.refusals += c.queued
	return chosen
}

// scale adds servers until there is a buffer of free rooms, and removes those that are not Allocated while it holds.
func (c *cluster) scale() {
	views := c.views()
	var free int64
	for _, v := range views {
		free += v.capacity - v.count
	}
	for ; free < buffer; free += rooms {
		c.servers = append(c.servers, startServer(c.t, newMock(rooms), agones.Config{}))
	}
	for _, v := range slices.Backward(views) {
		if v.state == "Allocated" || free-(v.capacity-v.count) < buffer {
			break
		}
		free -= v.capacity - v.count
		simtest.Equal(c.t, "matches on a server that is removed", v.fleet.Stats().Loops, 0)
		v.stop()
		c.servers = slices.DeleteFunc(c.servers, func(s *server) bool { return s == v.server })
	}
}

// play has so many groups ask for a room in each batch. One in ten never comes.
func (c *cluster) play(random *rand.Rand, seconds, groups int) (most int) {
	for elapsed := time.Duration(0); elapsed < time.Duration(seconds)*time.Second; elapsed += batchEvery {
		if elapsed%(10*time.Second) == 0 {
			c.scale()
		}
		most = max(most, len(c.servers))
		for _, s := range c.allocateBatch(groups) {
			comes := time.Duration(random.Int64N(int64(8 * time.Second)))
			stays := 2*time.Minute + time.Duration(random.Int64N(int64(4*time.Minute)))
			if random.IntN(10) > 0 {
				time.AfterFunc(comes, func() {
					match, err := s.admit(roomCost)
					if err != nil {
						c.t.Errorf("a server was overfilled: %v", err)
						return
					}
					time.AfterFunc(stays, match.Stop)
				})
			}
		}
		time.Sleep(batchEvery)
	}
	return most
}

// The manual's rule: a server takes two allocations a second, however empty it is.
func TestTenAllocationsASecondNeedFiveServersWithRoom(t *testing.T) {
	for servers, left := range map[int]int{2: 30, 4: 10, 5: 0} {
		synctest.Test(t, func(t *testing.T) {
			c := &cluster{t: t}
			for range servers {
				c.servers = append(c.servers, startServer(t, newMock(rooms), agones.Config{}))
			}
			time.Sleep(settle)
			for range 10 {
				c.allocateBatch(5)
				time.Sleep(batchEvery)
			}
			simtest.Equal(t, "groups of 50 that have no room", c.queued, left)
		})
	}
}

func TestAHundredServersUnderAgonesRules(t *testing.T) {
	seconds, servers := 330, 100
	if testing.Short() {
		seconds, servers = 20, 15
	}
	for seed := range *seeds {
		synctest.Test(t, func(t *testing.T) {
			c, random := &cluster{t: t}, rand.New(rand.NewPCG(seed, 26))
			c.play(random, 5, 0)
			if most := c.play(random, seconds, 3); most < servers {
				t.Errorf("it reached only %d servers", most)
			}
			simtest.Equal(t, "refusals", c.refusals, 0)
			c.play(random, 45, 0)
			for _, v := range c.views() { // matches are still ending, and the counter lags by 2 s
				simtest.Near(t, "rooms counted beyond the matches", v.count-int64(v.fleet.Stats().Loops), 1, 1)
				simtest.Equal(t, "the capacity", v.capacity, rooms)
			}
			c.play(random, 350, 0)
			simtest.Equal(t, "idle servers", len(c.servers), buffer/rooms)
			for _, s := range c.servers {
				s.want(t, 0, "Ready 0/10")
			}
		})
	}
}
