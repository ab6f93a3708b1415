package fleet_test

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

// The same loop runs in two fleets, and sleeps in one of them.
func TestATickAfterASleepIsTheOneThatItWouldHaveBeen(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		cfg := fleet.LoopConfig{
			TickRate:  rapid.SampledFrom([]takt.Rate{takt.Hz(7), takt.Hz(60), takt.Ratio(60000, 1001), takt.Hz(500)}).Draw(rt, "rate"),
			SavedTick: rapid.SampledFrom([]takt.Tick{{}, {Index: 500, Time: time.Hour}}).Draw(rt, "saved"),
		}
		at := func(what string) time.Duration {
			return time.Duration(rapid.IntRange(0, 3000).Draw(rt, what))*ms + 333*us
		}
		sleepAt, wakeAt, pauseAt, pauseFor := at("sleep"), at("wake"), at("pause"), at("for")/4
		until := cfg.SavedTick.Index + int64(rapid.IntRange(0, 200).Draw(rt, "until"))

		run := func(sleeps bool) *match {
			r := simulate(t, clock.SimConfig{})
			m := r.add(cfg)
			if sleeps {
				r.sim.At(sleepAt, func() { m.SleepUntil(until) })
				r.sim.At(sleepAt+wakeAt, m.Wake)
			}
			r.sim.At(pauseAt, m.Pause)
			r.sim.At(pauseAt+pauseFor, m.Resume)
			r.runFor(7 * time.Second)
			return m
		}
		twin, sleeper := run(false), run(true)
		for i, tick := range sleeper.ticks {
			want := twin.ticks[tick.Index-cfg.SavedTick.Index-1]
			if tick.Tick != want.Tick || tick.Due != want.Due {
				rt.Fatalf("got %+v; want %+v", tick, want)
			}
			inPause := tick.Due > pauseAt && tick.Due < pauseAt+pauseFor // and so it ran later
			if tick.Due > sleepAt && tick.Due < sleepAt+wakeAt && tick.Index < until && !inPause {
				rt.Fatalf("%+v ran in the sleep", tick)
			}
			if skipped := tick.Index - 1; i > 0 && skipped != sleeper.ticks[i-1].Index {
				if due := twin.ticks[skipped-cfg.SavedTick.Index-1].Due; skipped >= until || due > sleepAt+wakeAt {
					rt.Fatalf("tick %d, due at %v, was skipped", skipped, due)
				}
			}
		}
		if sleeper.Ledger() != twin.Ledger() {
			rt.Fatalf("the ledger is %+v; want %+v", sleeper.Ledger(), twin.Ledger())
		}
	})
}

func TestTimersFireOnTheirTicksInAMatchThatSleepsBetweenThem(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	var timers timer.Set[string]
	var log []string
	m := r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
		for fired := range timers.Advance(tick.Tick) {
			log = append(log, fmt.Sprint(fired.Payload, " ", tick.Index))
		}
		if tick.Index == 1 {
			timers.After(timer.GameTime(time.Hour), "hour")
			timers.After(timer.Ticks(99), "ticks")
			timers.Timeout(timer.GameTime(30*time.Second), "turn")
		}
		tick.Loop.SleepUntil(timers.NextDue())
		return nil
	}})
	is(t, "Run, which ends when no tick is to come", r.Run(t.Context()), nil)
	simtest.Equal(t, "log", fmt.Sprint(log), "[ticks 100 turn 1802 hour 216001]")
	if len(m.ticks) > 5 {
		t.Errorf("%d ticks ran", len(m.ticks))
	}
	simtest.Equal(t, "simulated", m.Ledger().Simulated, takt.Hz(60).Duration(216001))
}

func TestASleepingLoopCountsOnlyAsItsReserve(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	cfg := fleet.LoopConfig{TickRate: takt.Hz(100), Tick: r.costing(3 * ms)}
	plain := r.add(cfg)
	cfg.Reserve = ms
	reserved := r.add(cfg)
	expect := func(at time.Duration, load float64, asleep int) {
		r.sim.At(at, func() {
			simtest.Near(t, fmt.Sprint("load at ", at), r.Load(), load, 0.005)
			simtest.Equal(t, "sleeping loops", r.Stats().SleepingLoops, asleep)
		})
	}
	expect(0, 0.1, 0)
	expect(999*ms, 0.6, 0)
	r.sim.At(time.Second, func() { plain.SleepUntil(300); reserved.SleepUntil(math.MaxInt64) })
	expect(2*time.Second, 0.1, 2)
	expect(3001*ms, 0.4, 1)
	r.sim.At(4*time.Second, reserved.Wake)
	expect(4*time.Second, 0.6, 0)
	r.sim.At(5*time.Second, func() { plain.SleepUntil(1000); plain.Stop() })
	expect(5*time.Second, 0.3, 0)
	r.runFor(6 * time.Second)
}

func TestARateChangedInASleepAppliesFromThen(t *testing.T) {
	for hz, ticks := range map[int]int64{1: 10, 100: 100} { // a lower rate keeps the sleep's length, and a higher its ticks
		r := simulate(t, clock.SimConfig{})
		m := r.add(fleet.LoopConfig{TickRate: takt.Hz(10)})
		m.SleepUntil(110)
		r.sim.At(time.Second+ms, func() { _ = m.SetTickRate(takt.Hz(hz)) })
		r.runFor(102 * time.Second)
		rest := takt.Hz(hz).Duration(ticks)
		simtest.Equal(t, "the first tick", m.ticks[0].Tick, takt.Tick{Index: 10 + ticks, Time: time.Second + rest, Delta: takt.Hz(hz).Interval()})
		simtest.Equal(t, "its due time", m.ticks[0].Due, time.Second+rest)
	}
}

func TestARateRaisedBeforeASleepIsNoBurst(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(1)})
	r.sim.At(900*ms, func() { _ = m.SetTickRate(takt.Hz(100)); m.SleepUntil(200) })
	r.runFor(3 * time.Second)
	if first := m.ticks[0]; first.Index != 200 || first.Due < 2890*ms || first.Due > 2900*ms {
		t.Errorf("the first tick is %+v; want tick 200, two seconds after the change", first)
	}
}

func TestALateLoopCanSleepOverWhatItOwes(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(100), Tick: on(1, func(tick fleet.Tick) { tick.Loop.SleepUntil(5) })})
	r.sim.Stall(ms, 104*ms)
	r.runFor(205 * ms)
	simtest.Equal(t, "second tick, ticks and drops", fmt.Sprint(m.ticks[1].Index, m.ticks[1].Due, len(m.ticks), m.Ledger().DroppedTicks), "5 50ms 17 0")
}

// BenchmarkAsleep reports the share of a core that 100,000 sleeping matches take.
func BenchmarkAsleep(b *testing.B) {
	r := newRig(b, fleet.Config{})
	for i := range 100_000 {
		l, err := r.Add(fleet.LoopConfig{TickRate: takt.Hz(20), Tick: func(fleet.Tick) error { return nil }})
		if err != nil {
			b.Fatal(err)
		}
		l.SleepUntil(20*3600 + int64(i))
	}
	go func() { _ = r.Run(context.Background()) }()
	debug.FreeOSMemory()
	began, cpu := time.Now(), cputime.Process()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(cputime.Process()-cpu)/float64(time.Since(began)), "%core")
	_ = r.Shutdown(context.Background())
}

func TestTicksBetweenSleepsCountAsLoad(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.add(fleet.LoopConfig{Name: "awake", TickRate: takt.Hz(10), Tick: r.costing(100 * us)})
	r.addMany(30, fleet.LoopConfig{Name: "sleepy", TickRate: takt.Hz(10), Tick: func(tick fleet.Tick) error {
		r.sim.Advance(5 * ms)
		tick.Loop.SleepUntil(tick.Index + 2)
		return nil
	}})
	r.sim.At(10*time.Second, func() {
		if load, top := r.Load(), r.Costliest(30)[29].Loop.Name(); load < 0.7 || load > 0.85 || top != "sleepy" {
			t.Errorf("the load is %v, and the 30th costliest is %s; want about 0.75, and sleepy", load, top)
		}
	})
	r.runFor(11 * time.Second)
}

func TestAPostedFunctionCanStartATimerOnASleepingMatch(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	var timers timer.Set[int]
	var fired time.Duration
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(10), Tick: func(tick fleet.Tick) error {
		for range timers.Advance(tick.Tick) {
			fired = tick.Time
		}
		tick.Loop.SleepUntil(timers.NextDue())
		return nil
	}})
	r.sim.At(time.Minute+50*ms, func() {
		_ = m.Post(func() {
			timers.Advance(m.LastTick())
			timers.After(timer.GameTime(30*time.Second), 0)
			m.Wake()
		})
	})
	r.runFor(time.Hour)
	simtest.Equal(t, "when it fired", fired, 90*time.Second)
}

func TestAReadingIsRightThroughSleepsAndPauses(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(10)})
	read := func(at time.Duration, tick, speed float64, then func()) {
		r.sim.At(at, func() {
			got := m.Reading()
			simtest.Near(t, fmt.Sprint("the tick at ", at), float64(got.Tick)+got.Fraction, tick, 0.005)
			simtest.Equal(t, "its clock and speed", fmt.Sprint(got.Clock, got.Speed), fmt.Sprint(at, speed))
			then()
		})
	}
	read(250*ms, 2.5, 10, func() { m.SleepUntil(math.MaxInt64) })
	read(60_030*ms, 600.3, 10, m.Pause)
	read(70_030*ms, 600.3, 0, m.Resume)
	read(71_000*ms, 610, 10, m.Wake)
	read(71_270*ms, 612.7, 10, m.Pause)
	read(80_270*ms, 612.7, 0, m.Resume)
	read(80_400*ms+1, 614, 10, func() { _ = m.SetTickRate(takt.Hz(100)) })
	read(80_405*ms, 614.5, 100, m.Stop)
	read(90*time.Second, 614.5, 0, func() {})
	r.runFor(91 * time.Second)
}

func TestASleepSkipsNoTickInAPause(t *testing.T) {
	for name, inThePause := range map[string]func(*match){
		"LastTick":    func(m *match) { m.LastTick() },
		"SleepUntil":  func(m *match) { m.SleepUntil(1000) },
		"SetTickRate": func(m *match) { _ = m.SetTickRate(takt.Hz(60)) },
		"Wake":        func(m *match) { m.Wake() },
	} {
		r := simulate(t, clock.SimConfig{})
		m := r.add(fleet.LoopConfig{TickRate: takt.Hz(60)})
		m.SleepUntil(math.MaxInt64)
		var last takt.Tick
		r.sim.At(time.Second+ms, m.Pause)
		r.sim.At(10*time.Second+ms, func() { inThePause(m); last = m.LastTick() })
		r.sim.At(11*time.Second+2*ms, func() { m.Resume(); m.Wake() })
		r.runFor(12 * time.Second)
		simtest.Equal(t, "after "+name+", the last tick", last.Index, 60)
		simtest.Equal(t, "the first tick that ran", m.ticks[0].Index, 61)
	}
}

func TestARateRaisedInAPausedSleepAppliesFromTheResume(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(10)})
	m.SleepUntil(110)
	r.sim.At(time.Second+ms, m.Pause)
	r.sim.At(5*time.Second+ms, func() { _ = m.SetTickRate(takt.Hz(100)) })
	r.sim.At(10*time.Second+ms, m.Resume)
	r.runFor(20 * time.Second)
	simtest.Equal(t, "the first tick", m.ticks[0].Tick, takt.Tick{Index: 110, Time: 2 * time.Second, Delta: 10 * ms})
	// A second after the new phase, which lies in the 10 ms before the resume.
	simtest.Near(t, "its due time", m.ticks[0].Due, 10996*ms, 5*ms)
}

func TestATickThatSleepsAndLowersTheRateKeepsItsTimer(t *testing.T) {
	for _, lowersFirst := range []bool{true, false} {
		r := simulate(t, clock.SimConfig{})
		var timers timer.Set[string]
		timers.After(timer.GameTime(30*time.Second), "turn over")
		var firedAt time.Duration
		r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
			for range timers.Advance(tick.Tick) {
				firedAt = r.sim.Now()
			}
			if lowersFirst {
				simtest.Must(t, tick.Loop.SetTickRate(takt.Hz(5)))
			}
			tick.Loop.SleepUntil(timers.NextDue())
			return tick.Loop.SetTickRate(takt.Hz(5))
		}})
		r.runFor(10 * time.Minute)
		simtest.Near(t, "it fired", firedAt, 30100*ms, 100*ms)
	}
}

func TestTheReadingOfAPausedSleeperStandsStillAtANewRate(t *testing.T) {
	for _, hz := range []int{1, 60, 1000} {
		r := simulate(t, clock.SimConfig{})
		m := r.add(fleet.LoopConfig{TickRate: takt.Hz(1)})
		m.SleepUntil(math.MaxInt64)
		r.sim.At(10750*ms, m.Pause)
		r.sim.At(12*time.Second, func() { simtest.Must(t, m.SetTickRate(takt.Hz(hz))) })
		r.sim.At(14*time.Second, m.Wake)
		for _, at := range []time.Duration{11 * time.Second, 13 * time.Second, 15 * time.Second} {
			r.sim.At(at, func() {
				got := m.Reading()
				simtest.Equal(t, fmt.Sprint("at ", at, " with ", hz, " Hz"), float64(got.Tick)+got.Fraction, 10.75)
			})
		}
		r.runFor(16 * time.Second)
	}
}
