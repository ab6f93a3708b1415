package fleet_test

import (
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestLoadFollowsTheLoops(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(100), Cost: ms, Tick: r.costing(3 * ms)})
	simtest.Near(t, "as declared", r.Load(), 0.1, 0.005)
	r.sim.At(3005*ms, func() {
		simtest.Near(t, "as measured", r.Load(), 0.3, 0.005)
		simtest.Equal(t, "room for 0.4", r.HasRoom(takt.Hz(100), 4*ms), true)
		simtest.Equal(t, "room for 0.6", r.HasRoom(takt.Hz(100), 6*ms), false)
		_ = m.SetTickRate(takt.Hz(200))
		simtest.Near(t, "at twice the rate", r.Load(), 0.6, 0.005)
		_ = m.SetTickRate(takt.Hz(1000))
		simtest.Near(t, "beyond one worker", r.Load(), 1, 0.005)
		m.Pause()
		simtest.Near(t, "paused", r.Load(), 1, 0.005)
		m.Stop()
	})
	simtest.Equal(t, "stopped", r.runFor(4*time.Second).Load, 0)
}

func TestThereIsNoRoomForTheImpossible(t *testing.T) {
	r := newRig(t, fleet.Config{Workers: 64})
	simtest.Equal(t, "a whole worker", r.HasRoom(takt.Hz(100), 10*ms), true)
	simtest.Equal(t, "more than a worker", r.HasRoom(takt.Hz(100), 11*ms), false)
	simtest.Equal(t, "the longest cost", r.HasRoom(takt.Hz(1_000_000), math.MaxInt64), false)
	simtest.Equal(t, "a negative cost", r.HasRoom(takt.Hz(100), -ms), false)
	simtest.Equal(t, "a bad rate", r.HasRoom(takt.Hz(0), 0), false)
}

func TestARushOfAdmissionsCannotOverfill(t *testing.T) {
	r := newRig(t, fleet.Config{Workers: 2, MaxLoad: 0.5})
	var callers sync.WaitGroup
	for range 100 {
		callers.Go(func() {
			if _, err := r.Admit(fleet.LoopConfig{TickRate: takt.Hz(50), Cost: ms, Tick: r.costing(0)}); err != nil && !errors.Is(err, fleet.ErrFull) {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	stats := r.Stats()
	simtest.Equal(t, "admitted", stats.Loops, 20)
	simtest.Equal(t, "refused", stats.Refused, 80)
}

func TestLatenessIsCountedUpToAndIncludingEachBound(t *testing.T) {
	r := simulate(t, clock.SimConfig{Oversleep: []time.Duration{0, 125 * us, 126 * us, 2 * time.Second}})
	r.add(fleet.LoopConfig{TickRate: takt.Every(time.Minute), Tick: r.costing(ms)})
	stats := r.runFor(270 * time.Second)
	simtest.Equal(t, "first bucket", stats.Lateness[0], fleet.LateTicks{Within: 125 * us, Ticks: 2})
	simtest.Equal(t, "second bucket", stats.Lateness[1], fleet.LateTicks{Within: 250 * us, Ticks: 3})
	simtest.Equal(t, "last bucket", stats.Lateness[len(stats.Lateness)-1], fleet.LateTicks{Within: 1024 * ms, Ticks: 3})
	simtest.Equal(t, "ticks", stats.Ticks, 4)
	simtest.Equal(t, "sum", stats.LateSeconds, 2.000251)
	simtest.Equal(t, "busy", stats.Busy, 4*ms)
}

func TestAReserveKeepsRoomForMatchesThatAreCheapForNow(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	cost := 5 * us
	cfg := fleet.LoopConfig{TickRate: takt.Hz(64), Reserve: 300 * us, Tick: func(fleet.Tick) error { r.sim.Advance(cost); return nil }}
	for i := range time.Duration(500) {
		r.sim.At(i*10*ms, func() { _, _ = r.Admit(cfg) })
	}
	r.sim.At(5*time.Second, func() {
		simtest.Near(t, "while players load", r.Load(), 41*64*300e-6, 0.005)
		cost = 350 * us
	})
	stats := r.runFor(10 * time.Second)
	simtest.Equal(t, "admitted", stats.Loops, 41)
	simtest.Near(t, "once they cost more than their reserve", stats.Load, 41*64*350e-6, 0.005)
}

func TestAMatchOfUnknownCostCountsAsAUsualOne(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	cfg := fleet.LoopConfig{Tick: r.costing(100 * us)}
	r.addMany(100, cfg)
	r.sim.At(time.Second, func() {
		simtest.Equal(t, "the room", r.Room(takt.Hz(60), 0), 33)
		for range 1000 {
			_, _ = r.Admit(cfg)
		}
	})
	stats := r.runFor(5 * time.Second)
	simtest.Equal(t, "loops and dropped ticks", [2]int{stats.Loops, int(stats.DroppedTicks)}, [2]int{133, 0})
}
