package durable_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/internal/testkit/simtest"
)

// besideASleeper runs a test beside a match that has been asleep for some saves. The match wakes for good 10 s into the test.
func besideASleeper(t *testing.T, test func(*cluster, *node, *durable.Match[game])) {
	inCluster(t, func(c *cluster) {
		c.configure = func(cfg *durable.Config[game]) {
			cfg.Start = func(m *durable.Match[game]) fleet.LoopConfig {
				return fleet.LoopConfig{TickRate: takt.Hz(20), Tick: func(tick fleet.Tick) error {
					m.State.Ticks++
					if tick.Index == 1 {
						tick.Loop.SleepUntil(400)
					}
					return nil
				}}
			}
		}
		n := c.add(1)
		id := c.create(n, 1, game{})[0]
		time.Sleep(10 * time.Second)
		test(c, n, n.Find(id))
	})
}

func TestASleepingMatchIsLeftAloneAndCountsAsSaved(t *testing.T) {
	besideASleeper(t, func(c *cluster, n *node, _ *durable.Match[game]) {
		before := n.fleet.Stats().Calls
		time.Sleep(9 * time.Second)
		simtest.Equal(c.t, "checkpoints", n.fleet.Stats().Calls, before)
		if age := n.Stats().OldestUnsaved; age > time.Second {
			c.t.Errorf("the oldest save is %v old; want under a second", age)
		}
	})
}

func TestEveryChangeToASleepingMatchIsSaved(t *testing.T) {
	for name, change := range map[string]func(*durable.Match[game]){
		"a posted function":    func(m *durable.Match[game]) { _ = m.Loop().Post(func() { m.State.Ticks++ }) },
		"a pause":              func(m *durable.Match[game]) { m.Loop().Pause() },
		"a longer sleep":       func(m *durable.Match[game]) { m.Loop().SleepUntil(1000) },
		"a new rate":           func(m *durable.Match[game]) { _ = m.Loop().SetTickRate(takt.Hz(10)) },
		"the end of its sleep": func(*durable.Match[game]) { time.Sleep(10 * time.Second) },
	} {
		besideASleeper(t, func(c *cluster, n *node, m *durable.Match[game]) {
			before := n.Stats().Saves
			change(m)
			time.Sleep(time.Second)
			if n.Stats().Saves == before {
				c.t.Errorf("there was no save after %s", name)
			}
		})
	}
}
