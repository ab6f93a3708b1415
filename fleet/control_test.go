package fleet_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestAPauseOwesNothing(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(100), Tick: on(10, func(tick fleet.Tick) { tick.Loop.Pause() })})
	r.sim.At(time.Second, func() {
		m.Pause()
		simtest.Equal(t, "paused loops", r.Stats().PausedLoops, 1)
	})
	r.sim.At(time.Hour+5*ms, m.Resume)
	r.sim.At(time.Hour+7*ms, m.Resume)
	stats := r.runFor(time.Hour + 105*ms)

	simtest.Equal(t, "ticks", len(m.ticks), 20)
	simtest.Equal(t, "first tick after the pause", m.ticks[10].Due, time.Hour+10*ms)
	simtest.Equal(t, "ledger", m.Ledger(), takt.Ledger{Elapsed: time.Hour + 100*ms, Simulated: 200 * ms, Paused: time.Hour - 100*ms, Ticks: 20})
	simtest.Equal(t, "paused loops", stats.PausedLoops, 0)
}

func TestAPauseKeepsTicksThatWereAlreadyDue(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(100)})
	r.sim.At(5*ms, func() {
		r.sim.Advance(50 * ms)
		m.Pause()
		r.sim.Advance(time.Second)
		m.Resume()
	})
	r.runFor(1105 * ms)
	simtest.Equal(t, "ticks", len(m.ticks), 10)
}

func TestChangingTheRate(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	own := r.add(fleet.LoopConfig{TickRate: takt.Hz(10), Tick: on(10, func(tick fleet.Tick) { _ = tick.Loop.SetTickRate(takt.Hz(100)) })})
	hourly := fleet.LoopConfig{TickRate: takt.Every(time.Hour)}
	roused, paused := r.add(hourly), r.add(hourly)
	r.sim.At(time.Second, func() {
		paused.Pause()
		_, _ = roused.SetTickRate(takt.Hz(100)), paused.SetTickRate(takt.Hz(100))
		paused.Resume()
	})
	r.runFor(2*time.Second + batching)

	simtest.Equal(t, "last tick after a change from within", own.ticks[len(own.ticks)-1].Tick, takt.Tick{Index: 110, Time: 2 * time.Second, Delta: 10 * ms})
	for _, m := range []*match{roused, paused} {
		if m.ticks[0].Due > 1010*ms || len(m.ticks) < 100 || len(m.ticks) > 101 || m.Ledger().DroppedTicks != 0 {
			t.Errorf("%d ticks from %v, %+v; want 100 from 1s with no burst", len(m.ticks), m.ticks[0].Due, m.Ledger())
		}
	}
}

func TestStopping(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	add := func(tick func(fleet.Tick) error) *match {
		return r.add(fleet.LoopConfig{TickRate: takt.Hz(100), Cost: ms, Tick: tick})
	}
	outside, paused := add(nil), add(nil)
	inside := add(on(12, func(tick fleet.Tick) { // in the middle of catching up
		tick.Loop.Stop()
		simtest.Equal(t, "done within its last tick", isClosed(tick.Loop.Done()), false)
	}))
	byError := add(func(fleet.Tick) error { return takt.ErrStop })
	var child *match
	add(func(fleet.Tick) error {
		child = add(on(3, func(tick fleet.Tick) { tick.Loop.Stop() }))
		return takt.ErrStop
	})

	r.sim.At(15*ms, paused.Pause)
	r.sim.At(55*ms, func() { outside.Stop(); outside.Stop(); outside.Resume(); paused.Stop() })
	r.sim.Stall(100*ms, 100*ms)
	r.sim.At(500*ms, func() {
		for _, m := range []*match{outside, paused, inside, byError, child} {
			simtest.Equal(t, "done", isClosed(m.Done()), true)
		}
	})
	stats := r.runFor(time.Second)

	simtest.Equal(t, "ticks", [...]int{len(outside.ticks), len(inside.ticks), len(byError.ticks), len(child.ticks)}, [...]int{5, 12, 1, 3})
	simtest.Equal(t, "loops, paused loops and incidents", stats.Loops+stats.PausedLoops+len(r.incidents), 0)
	simtest.Equal(t, "load", stats.Load, 0)
}

func TestShutdownWaitsForRunningTicks(t *testing.T) {
	for deadline, wantErr := range map[time.Duration]error{time.Minute: nil, 100 * ms: context.DeadlineExceeded} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, fleet.Config{Workers: 1})
			stuck := r.add(fleet.LoopConfig{Name: "stuck", TickRate: takt.Hz(100), Tick: on(1, func(fleet.Tick) { time.Sleep(time.Second) })})
			paused := r.add(fleet.LoopConfig{})
			paused.Pause()
			pausedDone, ran := paused.Done(), make(chan error)
			go func() { ran <- r.Run(t.Context()) }()
			time.Sleep(15 * ms)

			ctx, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			err := r.Shutdown(ctx)
			if !errors.Is(err, wantErr) || err != nil && !strings.Contains(err.Error(), `"stuck"`) {
				t.Errorf("Shutdown returned %v; want %v, naming the loop", err, wantErr)
			}
			simtest.Equal(t, "Run's error", <-ran, nil)
			simtest.Equal(t, "when both had returned", r.Now(), min(1010*ms, 15*ms+deadline))
			simtest.Equal(t, "the paused loop is done", isClosed(pausedDone), true)
			simtest.Equal(t, "the stuck loop is done", isClosed(stuck.Done()), wantErr == nil)

			<-stuck.Done()
			simtest.Equal(t, "its ticks", len(stuck.ticks), 1)
			simtest.Equal(t, "a second Shutdown", r.Shutdown(ctx), nil)
		})
	}
}

func TestAFleetRunsOnce(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.add(fleet.LoopConfig{})
	r.sim.At(time.Second, func() {
		if err := r.Run(t.Context()); err == nil {
			t.Error("a second Run was let in")
		}
		simtest.Equal(t, "Shutdown", r.Shutdown(t.Context()), nil)
	})
	simtest.Equal(t, "Run", r.Run(t.Context()), nil)

	_, err := r.Add(fleet.LoopConfig{Tick: r.costing(0)})
	simtest.Equal(t, "Add afterwards", err, fleet.ErrClosed)
	simtest.Equal(t, "Run afterwards", r.Run(t.Context()), fleet.ErrClosed)
	simtest.Equal(t, "room afterwards", r.HasRoom(takt.Hz(1), 0), false)
	simtest.Equal(t, "Shutdown without Run", newRig(t, fleet.Config{}).Shutdown(t.Context()), nil)
}

func TestBadConfigurationIsNamed(t *testing.T) {
	fleetErr := func(cfg fleet.Config) error { _, err := fleet.New(cfg); return err }
	r := newRig(t, fleet.Config{})
	loopErr := func(cfg fleet.LoopConfig) error { _, err := r.Admit(cfg); return err }
	tick := r.costing(0)
	for want, err := range map[string]error{
		"Workers is -1":          fleetErr(fleet.Config{Workers: -1}),
		"Workers is 2":           fleetErr(fleet.Config{Workers: 2, Clock: clock.NewSim(clock.SimConfig{})}),
		"SlowTick is 20ns":       fleetErr(fleet.Config{SlowTick: 20}),
		"MaxLoad is NaN":         fleetErr(fleet.Config{MaxLoad: math.NaN()}),
		"MaxBlocked is -1":       fleetErr(fleet.Config{MaxBlocked: -1}),
		"Reserve is -1ms":        loopErr(fleet.LoopConfig{Tick: tick, Reserve: -ms}),
		"Reserve is 1s":          loopErr(fleet.LoopConfig{Tick: tick, Reserve: time.Second}),
		"Mailbox is -1":          loopErr(fleet.LoopConfig{Tick: tick, Mailbox: -1}),
		"Tick is nil":            loopErr(fleet.LoopConfig{}),
		"Cost is -1ms":           loopErr(fleet.LoopConfig{Tick: tick, Cost: -ms}),
		"TickRate is 0Hz":        loopErr(fleet.LoopConfig{Tick: tick, TickRate: takt.Hz(0)}),
		"MaxBacklog is -1ms":     loopErr(fleet.LoopConfig{Tick: tick, MaxBacklog: -ms}),
		"SavedTick.Index is -1":  loopErr(fleet.LoopConfig{Tick: tick, SavedTick: takt.Tick{Index: -1}}),
		"SavedTick.Index is 46":  loopErr(fleet.LoopConfig{Tick: tick, SavedTick: takt.Tick{Index: 1 << 62}}),
		"SavedTick.Time is -1ms": loopErr(fleet.LoopConfig{Tick: tick, SavedTick: takt.Tick{Time: -ms}}),
		"TickRate is -3Hz":       r.add(fleet.LoopConfig{}).SetTickRate(takt.Hz(-3)),
	} {
		if err == nil || !strings.HasPrefix(err.Error(), "fleet: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestALowRateThatComesAndGoesDropsNothing(t *testing.T) {
	for _, rates := range [][]int{{1, 60}, {1, 30, 60}, {120, 1, 60}} {
		r := simulate(t, clock.SimConfig{})
		m := r.add(fleet.LoopConfig{})
		for _, hz := range rates {
			at := 1900 * ms
			if hz == 1 || hz == 120 {
				at = 1001 * ms
			}
			r.sim.At(at, func() { _ = m.SetTickRate(takt.Hz(hz)) })
		}
		r.runFor(3 * time.Second)
		simtest.Equal(t, "dropped", m.Ledger().DroppedTicks, 0)
		simtest.Equal(t, "ticks", len(m.ticks), 60+66)
	}
}

func TestASlowLoopSpeedsUpAtOnce(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	var first time.Duration
	m := r.add(fleet.LoopConfig{TickRate: takt.Every(time.Minute), Tick: on(1, func(fleet.Tick) { first = r.Now() })})
	r.sim.At(time.Second, func() { _ = m.SetTickRate(takt.Hz(64)) })
	r.runFor(2 * time.Second)
	if wait := first - time.Second; wait < 0 || wait > takt.Hz(64).Duration(2) || len(m.ticks) < 63 || len(m.ticks) > 65 {
		t.Errorf("%d ticks, the first after %v; want 64, the first within two intervals", len(m.ticks), wait)
	}
}
