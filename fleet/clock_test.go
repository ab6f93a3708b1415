package fleet_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestAnEventThatPanicsIsAnOrdinaryPanic(t *testing.T) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError + 1))
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{})
	r.sim.At(105*ms, func() { panic("boom") })
	defer func() {
		simtest.Equal(t, "Run panicked with the event's value", recover() == "boom", true)
		simtest.Equal(t, "the loop is done", isClosed(m.Done()), true)
		simtest.Equal(t, "incidents", len(r.incidents), 0)
	}()
	r.runFor(time.Second)
}

// wrapped is a Sim whose Now and Wake call back into the fleet.
type wrapped struct {
	*clock.Sim
	fleet  *fleet.Fleet
	inside bool
}

func (w *wrapped) Now() time.Duration { w.meddle(); return w.Sim.Now() }
func (w *wrapped) Wake()              { w.meddle(); w.Sim.Wake() }

func (w *wrapped) meddle() {
	if !w.inside {
		w.inside = true
		w.fleet.Load()
		w.inside = false
	}
}

// A clock that is called under the fleet's lock shows as a deadlock.
func TestAWrappedSimHasOneWorkerAndMayUseTheFleet(t *testing.T) {
	w := &wrapped{Sim: clock.NewSim(clock.SimConfig{})}
	r := newRig(t, fleet.Config{Clock: w})
	w.fleet = r.Fleet
	simtest.Equal(t, "workers", r.Stats().Workers, 1)
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(1)})
	w.At(500*ms, func() { _ = m.SetTickRate(takt.Hz(100)) })
	w.At(time.Second+ms, m.Stop)
	simtest.Equal(t, "Run", r.Run(t.Context()), nil)
	simtest.Equal(t, "ticks", len(m.ticks), 50)
}
