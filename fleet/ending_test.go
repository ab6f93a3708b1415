package fleet_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestOnStopRunsOnceWithTheReason(t *testing.T) {
	r, got := simulate(t, clock.SimConfig{}), map[string]string{}
	add := func(name string, tick func(fleet.Tick) error) (m *match) {
		m = r.add(fleet.LoopConfig{Name: name, Tick: tick, OnStop: func(reason error) {
			got[name] += reason.Error()
			simtest.Equal(t, name+": Err", m.Err(), reason)
			simtest.Equal(t, name+": done before the hook has returned", isClosed(m.Done()), false)
		}})
		simtest.Equal(t, name+": Err while it runs", m.Err(), nil)
		return m
	}
	won := fmt.Errorf("red won: %w", takt.ErrStop)
	matches := []*match{
		add("stopped", on(2, func(tick fleet.Tick) { tick.Loop.Stop(); tick.Loop.Stop() })),
		add("won", func(fleet.Tick) error { return won }),
		add("failed", func(fleet.Tick) error { return io.EOF }),
		add("panicked", on(1, explode)),
		add("exited", on(1, func(fleet.Tick) { runtime.Goexit() })),
		add("paused", on(1, func(tick fleet.Tick) { tick.Loop.Pause() })),
		add("asleep", on(1, func(tick fleet.Tick) { tick.Loop.SleepUntil(math.MaxInt64) })),
		add("running", nil),
	}
	r.sim.At(100*ms, func() { simtest.Equal(t, "hooks run before the fleet's end", len(got), 5) })
	r.runFor(time.Second)

	for name, want := range map[string]string{
		"stopped": takt.ErrStop.Error(), "won": won.Error(), "failed": "EOF",
		"panicked": "fleet: a tick panicked: no such map", "exited": "fleet: a tick called runtime.Goexit",
		"paused": "fleet: closed", "asleep": "fleet: closed", "running": "fleet: closed",
	} {
		simtest.Equal(t, name, got[name], want)
	}
	for _, m := range matches {
		simtest.Equal(t, m.Name()+" is done", isClosed(m.Done()), true)
	}
	simtest.Equal(t, "hooks counted as calls", r.Stats().Calls, 0)
}

func TestAcceptedFunctionsRunBeforeOnStop(t *testing.T) {
	for name, end := range map[string]func(*rig, *match){
		"Stop":                 func(r *rig, m *match) { m.Stop(); r.runFor(time.Second) },
		"Shutdown without Run": func(r *rig, _ *match) { is(t, "Shutdown", r.Shutdown(t.Context()), nil) },
		"Shutdown in an event": func(r *rig, m *match) {
			r.sim.At(time.Second, func() {
				is(t, "Shutdown", r.Shutdown(t.Context()), nil)
				simtest.Equal(t, "done by then", isClosed(m.Done()), true)
			})
			is(t, "Run", r.Run(t.Context()), nil)
		},
	} {
		r, log := simulate(t, clock.SimConfig{}), ""
		m := r.add(fleet.LoopConfig{OnStop: func(error) { log += "end" }})
		for _, word := range []string{"a ", "b "} {
			_ = m.Post(func() { r.sim.Advance(ms); log += word })
		}
		end(r, m)
		simtest.Equal(t, name, log, "a b end")
	}
}

func TestAHookThatPanicsIsReportedAndKeepsTheReason(t *testing.T) {
	r, calls := simulate(t, clock.SimConfig{}), 0
	m := r.add(fleet.LoopConfig{OnStop: func(error) { calls++; panic("no disk") }})
	m.Stop()
	r.runFor(time.Second)
	simtest.Equal(t, "calls, incidents, done and reason", fmt.Sprint(calls, len(r.incidents), isClosed(m.Done()), m.Err()), "1 1 true "+takt.ErrStop.Error())
}

func TestHooksThatBlockRunSideBySide(t *testing.T) {
	for deadline, want := range map[time.Duration]int64{1100 * ms: 1000, 500 * ms: 0} {
		synctest.Test(t, func(t *testing.T) {
			var saved atomic.Int64
			r := newRig(t, fleet.Config{Workers: 1})
			r.addMany(1000, fleet.LoopConfig{Name: "saving", OnStop: func(error) { time.Sleep(time.Second); saved.Add(1) }})
			go func() { _ = r.Run(t.Context()) }()
			time.Sleep(50 * ms)
			ctx, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			if err := r.Shutdown(ctx); (err == nil) != (want > 0) || err != nil && !strings.Contains(err.Error(), `1000 loops`) {
				t.Errorf("Shutdown within %v: %v", deadline, err)
			}
			simtest.Equal(t, "saved by then", saved.Load(), want)
			is(t, "a patient Shutdown", r.Shutdown(t.Context()), nil)
			simtest.Equal(t, "saved in the end", saved.Load(), 1000)
		})
	}
}

func TestAFailureAfterStopIsTheReason(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	var reason error
	m := r.add(fleet.LoopConfig{OnStop: func(err error) { reason = err }})
	_ = m.Post(func() { panic("half updated") })
	m.Stop()
	r.runFor(time.Second)
	simtest.Equal(t, "OnStop's reason", reason.Error(), "fleet: a posted function panicked: half updated")
	simtest.Equal(t, "Err", m.Err(), reason)
}

func TestATicksWaitIsCancelledWhenItsLoopStops(t *testing.T) {
	for want, end := range map[error]func(*rig, *match){
		takt.ErrStop:    func(_ *rig, m *match) { m.Stop() },
		fleet.ErrClosed: func(r *rig, _ *match) { is(t, "Shutdown", r.Shutdown(context.Background()), nil) },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := running(t, fleet.Config{})
			var cause error
			m := r.add(fleet.LoopConfig{Tick: on(2, func(tick fleet.Tick) {
				ctx := tick.Loop.Context()
				<-ctx.Done()
				cause = context.Cause(ctx)
			})})
			time.Sleep(time.Second)
			end(r, m)
			<-m.Done()
			simtest.Equal(t, "the cause", cause, want)
			simtest.Equal(t, "when the loop had ended", r.Now(), time.Second)
		})
	}
	simtest.Equal(t, "in a replay", (*fleet.Loop)(nil).Context().Err(), nil)
}

func TestALoopThatWaitsForItselfGetsAnError(t *testing.T) {
	for name, wait := range map[string]func(*rig, *fleet.Loop) error{
		"Call":     func(_ *rig, l *fleet.Loop) error { return l.Call(context.Background(), func() {}) },
		"Shutdown": func(r *rig, _ *fleet.Loop) error { return r.Shutdown(context.Background()) },
		"Suspend":  func(_ *rig, l *fleet.Loop) error { _, err := l.Suspend(context.Background()); return err },
	} {
		try := func(r *rig) {
			var err error
			r.add(fleet.LoopConfig{Tick: on(2, func(tick fleet.Tick) { err = wait(r, tick.Loop) })})
			r.runFor(time.Second)
			is(t, name, err, fleet.ErrOwnTurn)
		}
		try(simulate(t, clock.SimConfig{}))
		synctest.Test(t, func(t *testing.T) { try(newRig(t, fleet.Config{})) })
	}
}
