package fleet_test

import (
	"context"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/testkit/simtest"
)

func init() { blockingWays = append(blockingWays, blockingWay{"in a system call", nap.InSystemCall}) }

// On the real clock. A busy machine only adds to the time that a thread is off its CPU.
func TestRealBlockingIsNotLoad(t *testing.T) {
	for _, way := range blockingWays {
		r := newRig(t, fleet.Config{Workers: 1})
		m := r.add(fleet.LoopConfig{TickRate: takt.Hz(50), Tick: func(tick fleet.Tick) error {
			way.block(15 * ms)
			if tick.Index == 8 {
				go func() { _ = r.Shutdown(context.Background()) }()
			}
			return nil
		}})
		simtest.Equal(t, "Run", r.Run(t.Context()), nil)
		if stats := r.Stats(); stats.Blocked < stats.Busy/2 || m.Stats().Cost > 7*ms {
			t.Errorf("%s: %v of %v was found blocked, and a tick costs %v", way.name, stats.Blocked, stats.Busy, m.Stats().Cost)
		}
	}
}
