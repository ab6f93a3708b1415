package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
)

func is(t *testing.T, what string, err error, wants ...error) {
	t.Helper()
	for _, want := range wants {
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v; want %v", what, err, want)
		}
	}
}

func TestAPostRunsAtOnceAndInOrder(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	hourly := fleet.LoopConfig{TickRate: takt.Every(time.Hour)}
	awake, paused, asleep := r.add(hourly), r.add(hourly), r.add(hourly)
	paused.Pause()
	asleep.SleepUntil(math.MaxInt64)
	var log []string
	for i, m := range []*match{awake, paused, asleep} {
		r.sim.At(time.Duration(i+1)*time.Second, func() {
			for _, word := range []string{"a", "b", "c"} {
				is(t, "Post", m.Post(func() { log = append(log, fmt.Sprint(word, " ", r.Now())) }), nil)
			}
		})
	}
	stats := r.runFor(time.Minute)
	simtest.Equal(t, "log", strings.Join(log, ","), "a 1s,b 1s,c 1s,a 2s,b 2s,c 2s,a 3s,b 3s,c 3s")
	simtest.Equal(t, "calls, ticks, paused and asleep", fmt.Sprint(stats.Calls, stats.Ticks, stats.PausedLoops, stats.SleepingLoops), "9 0 1 1")
}

func TestACallWaitsForTheTickAndNoLonger(t *testing.T) {
	for _, workers := range []int{1, 4} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, fleet.Config{Workers: workers})
			m := r.add(fleet.LoopConfig{TickRate: takt.Hz(1), Tick: on(2, blockFor(100*ms))})
			go r.runFor(3 * time.Second)
			for at, want := range []time.Duration{500 * ms, 1500 * ms, 2100 * ms} {
				time.Sleep([]time.Duration{500 * ms, 1500 * ms, 2050 * ms}[at] - r.Now())
				var ticks int
				is(t, "Call", m.Call(t.Context(), func() { ticks = len(m.ticks) }), nil)
				simtest.Equal(t, "ticks before it", ticks, at)
				simtest.Equal(t, "when it returned", r.Now(), want)
			}
			time.Sleep(time.Second)
		})
	}
}

func TestATickMayCallAnotherLoopOnOneWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, calls := newRig(t, fleet.Config{Workers: 1}), 0
		callee := r.add(fleet.LoopConfig{})
		r.add(fleet.LoopConfig{TickRate: takt.Hz(100), Tick: func(fleet.Tick) error { return callee.Call(t.Context(), func() { calls++ }) }})
		r.runFor(time.Second)
		simtest.Equal(t, "calls", calls, 100)
	})
}

func TestAFullMailboxAndAStoppedLoopSaySo(t *testing.T) {
	r, ran := simulate(t, clock.SimConfig{}), 0
	count := func() { ran++ }
	m := r.add(fleet.LoopConfig{Name: "den", Mailbox: 3})
	for range 3 {
		is(t, "Post", m.Post(count), nil)
	}
	is(t, "a Call too many", m.Call(t.Context(), count), fleet.ErrMailboxFull)
	simtest.Equal(t, "a Post too many", m.Post(count).Error(), `fleet: the mailbox is full: "den" has 3 functions waiting`)
	simtest.Equal(t, "no function", m.Post(nil).Error(), "fleet: the function is nil; want one to run")

	usual := r.add(fleet.LoopConfig{})
	for usual.Post(count) == nil {
		continue
	}
	m.Stop()
	err := m.Post(count)
	is(t, "Post after Stop", err, fleet.ErrStopped)
	simtest.Equal(t, "that would stop a tick in silence", errors.Is(err, takt.ErrStop), false)
	r.runFor(time.Second)
	simtest.Equal(t, "functions run", ran, 3+1024)
	is(t, "Call after the fleet's end", usual.Call(t.Context(), count), fleet.ErrStopped, fleet.ErrClosed)
}

func TestACallThatGivesUpSaysWhetherItsFunctionBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, log := newRig(t, fleet.Config{}), ""
		m := r.add(fleet.LoopConfig{Mailbox: 3})
		go r.runFor(2 * time.Second)
		within := func(d time.Duration, fn func()) error {
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			return m.Call(ctx, fn)
		}
		is(t, "a long function", within(10*ms, func() { time.Sleep(time.Second); log += "long " }), fleet.ErrUnfinished, context.DeadlineExceeded)
		is(t, "Post", m.Post(func() { log += "first " }), nil)
		time.AfterFunc(ms, func() { is(t, "Post", m.Post(func() { log += "second " }), nil) })
		simtest.Equal(t, "one that waited behind it", within(10*ms, func() { log += "withdrawn " }), context.DeadlineExceeded)
		simtest.Equal(t, "one with no time", within(0, func() { log += "late " }), context.DeadlineExceeded)
		is(t, "one in the place that was freed", within(time.Hour, func() { log += "last" }), nil)
		simtest.Equal(t, "log", log, "long first second last")
		<-m.Done()
	})
}

func TestAFailureAccountsForEveryAcceptedFunction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fleet.Config{Workers: 1})
		bystander, m := r.add(fleet.LoopConfig{TickRate: takt.Hz(100)}), r.add(fleet.LoopConfig{})
		failing := r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error { return errors.Join(tick.Loop.Post(t.FailNow), io.EOF) }})
		go r.runFor(time.Second)
		behind := make(chan error)
		time.AfterFunc(ms, func() {
			is(t, "Post", m.Post(t.FailNow), nil)
			behind <- m.Call(t.Context(), t.FailNow)
		})
		err := m.Call(t.Context(), func() { time.Sleep(5 * ms); panic(io.ErrShortWrite) })
		is(t, "the Call that panicked", err, fleet.ErrUnfinished, io.ErrShortWrite)
		is(t, "the Call behind it", <-behind, fleet.ErrStopped, io.ErrShortWrite)
		<-bystander.Done()

		simtest.Equal(t, "the bystander's ticks", len(bystander.ticks) >= 99, true)
		simtest.Equal(t, "incidents", len(r.incidents), 2)
		failure, crash := r.incidents[0], r.incidents[1]
		simtest.Equal(t, "the panic", fmt.Sprint(crash.Kind, crash.Loop == m.Loop, crash.NotRun, bytes.Contains(crash.Stack, []byte("mail_test.go"))), "panicked true 2 true")
		simtest.Equal(t, "the failure", fmt.Sprint(failure.Kind, failure.Loop == failing.Loop, failure.NotRun), "failed true 1")
	})
}

// flood keeps a loop's mailbox full, and returns how many functions have run.
func flood(m *match, work func()) *int {
	ran := new(int)
	var again func()
	again = func() { work(); *ran++; _ = m.Post(again) }
	for m.Post(again) == nil {
		continue
	}
	return ran
}

func TestAFloodOfCallsStarvesNoTickAndNoOtherCall(t *testing.T) {
	for _, cost := range simtest.Sweep(100*us, us, 2*ms) {
		r, rate := simulate(t, clock.SimConfig{}), takt.Hz(64)
		matches := r.addMany(100, fleet.LoopConfig{TickRate: rate, Tick: r.costing(125 * us)}) // a load of 0.8
		var ran []*int
		for _, m := range matches[:3] {
			ran = append(ran, flood(m, func() { r.sim.Advance(cost) }))
		}
		waited := time.Duration(-1)
		r.sim.At(time.Second, func() { _ = matches[50].Post(func() { waited = r.Now() - time.Second }) })
		stats := r.runFor(3 * time.Second)

		expectUnharmed(t, matches, rate, 3*time.Second, cost+2*ms)
		if waited < 0 || waited > 32*max(cost, 100*us) {
			t.Errorf("with calls of %v, another loop's waited %v", cost, waited)
		}
		for _, count := range ran {
			if got := time.Duration(*count) * cost; got < 190*ms {
				t.Errorf("a loop had %v of calls of %v; want a third of the spare 600ms", got, cost)
			}
		}
		if stats.Load < 0.95 || stats.Load > 1.01 {
			t.Errorf("with calls of %v the load is %v; want 1", cost, stats.Load)
		}
	}
}

func TestCallsThatBlockCostTheirOwnLoopNoTick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, rate := newRig(t, fleet.Config{Workers: 2}), takt.Hz(64)
		m := r.add(fleet.LoopConfig{TickRate: rate, Mailbox: 4})
		ran := flood(m, func() { time.Sleep(50 * ms) })
		r.runFor(5010 * ms)
		expectUnharmed(t, []*match{m}, rate, 5*time.Second, 51*ms)
		simtest.Equal(t, "calls in the run, and at its end", *ran, 101+3)
	})
}

func TestCallsRunUnderOverload(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	matches := r.addMany(100, fleet.LoopConfig{TickRate: takt.Hz(100), Tick: r.costing(200 * us)})
	var waited time.Duration
	r.sim.At(time.Second+us, func() { _ = matches[7].Post(func() { waited = r.Now() - time.Second }) })
	r.runFor(2 * time.Second)
	if waited <= 0 || waited > 200*us {
		t.Errorf("a call waited %v; want only for the tick in progress", waited)
	}
}

func TestCallsCountAsLoadUntilTheyEnd(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	lobby, other := r.add(fleet.LoopConfig{}), r.add(fleet.LoopConfig{})
	lobby.SleepUntil(math.MaxInt64)
	for at := time.Duration(0); at < 10*time.Second; at += 10 * ms {
		r.sim.At(at, func() { _ = lobby.Post(func() { r.sim.Advance(ms) }) })
		r.sim.At(at, func() { _ = other.Post(func() { r.sim.Advance(2 * ms) }) })
	}
	r.sim.At(10*time.Second, func() {
		simtest.Near(t, "load", r.Load(), 0.3, 0.005)
		simtest.Near(t, "the lobby's", lobby.Stats().Load, 0.1, 0.005)
		other.Stop()
		simtest.Near(t, "once the other has stopped", r.Load(), 0.1, 0.005)
	})
	simtest.Near(t, "later", r.runFor(20*time.Second).Load, 0, 0.005)
}

// BenchmarkCall reports the median round trip to a match that has long been idle.
func BenchmarkCall(b *testing.B) {
	r := newRig(b, fleet.Config{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(1)})
	go func() { _ = r.Run(context.Background()) }()
	var trips []time.Duration
	for b.Loop() {
		time.Sleep(2 * ms) // so that every thread is asleep
		began := time.Now()
		if err := m.Call(b.Context(), func() {}); err != nil {
			b.Fatal(err)
		}
		trips = append(trips, time.Since(began))
	}
	slices.Sort(trips)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(measure.Percentile(trips, 0.5))/1000, "median-µs")
	_ = r.Shutdown(context.Background())
}
