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
}

const buffer = 80 // rooms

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

func (c *cluster) allocate() *server {
	for _, v := range c.views() {
		if v.state != "Scheduled" && v.count < v.capacity {
			v.allocate()
			return v.server
		}
	}
	return nil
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

// play has so many groups ask for a room in each second. One in ten never comes.
func (c *cluster) play(random *rand.Rand, seconds, groups int) (most int) {
	for second := range seconds {
		if second%10 == 0 {
			c.scale()
		}
		most = max(most, len(c.servers))
		for range groups {
			s, comes := c.allocate(), time.Duration(random.Int64N(int64(8*time.Second)))
			stays := 2*time.Minute + time.Duration(random.Int64N(int64(4*time.Minute)))
			if s == nil {
				c.t.Fatal("there was no room to allocate")
			}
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
		time.Sleep(time.Second)
	}
	return most
}

func TestAHundredServersUnderAgonesRules(t *testing.T) {
	for seed := range *seeds {
		synctest.Test(t, func(t *testing.T) {
			c, random := &cluster{t: t}, rand.New(rand.NewPCG(seed, 26))
			c.play(random, 5, 0)
			if most := c.play(random, 330, 5); most < 100 {
				t.Errorf("it reached only %d servers", most)
			}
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
