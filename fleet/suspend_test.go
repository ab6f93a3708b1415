package fleet_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/timer"
)

func suspend(t testing.TB, l *fleet.Loop) json.RawMessage {
	t.Helper()
	state, err := l.Suspend(t.Context())
	simtest.Must(t, err)
	return state
}

// interrupted plays a match under random controls. It is either moved or stalled, for the same time.
func interrupted(t *testing.T, seed uint64, moved bool) (ticks []fleet.Tick, last netsync.Reading, dropped int64) {
	r, random := simulate(t, clock.SimConfig{}), rand.New(rand.NewPCG(seed, 26))
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	rates := []takt.Rate{takt.Hz(20), takt.Hz(60), takt.Hz(64), takt.Hz(128)}
	cfg := fleet.LoopConfig{TickRate: rates[random.IntN(4)], Tick: func(tick fleet.Tick) error { ticks = append(ticks, tick); return nil }}
	loop, err := r.Add(cfg)
	simtest.Must(t, err)
	rate, length := rates[random.IntN(4)], within(200*ms)
	r.sim.At(within(time.Second), func() { simtest.Must(t, loop.SetTickRate(rate)) })
	switch control, ahead := seed%5, 1+random.Int64N(100); control {
	case 0:
		r.sim.At(1900*ms, loop.Pause)
	case 1:
		r.sim.At(1900*ms, func() { loop.SleepUntil(loop.LastTick().Index + ahead) })
	case 2:
		r.sim.At(1900*ms, func() { loop.SleepUntil(math.MaxInt64) })
	case 3:
		length = within(5 * time.Second)
	}
	r.sim.At(2*time.Second+within(20*ms), func() {
		if !moved {
			r.sim.Advance(length)
			return
		}
		cfg.Resume = suspend(t, loop)
		r.sim.Advance(length)
		loop, err = r.Add(cfg)
		simtest.Must(t, err)
	})
	r.sim.At(8*time.Second+ms, func() { loop.Resume(); loop.Wake() })
	r.sim.At(9*time.Second, func() { last = loop.Reading() })
	dropped = r.runFor(9*time.Second + 3*ms).DroppedTicks
	return ticks, last, dropped
}

func TestAMoveIsAsAStallOfItsLength(t *testing.T) {
	for seed := range uint64(300) {
		want, wantReading, wantDropped := interrupted(t, seed, false)
		wasPaused := seed%5 == 0
		got, reading, dropped := interrupted(t, seed, true)
		slack := 0
		if wasPaused { // a pause is counted in whole intervals, so its end may move by one
			slack = 1
		}
		simtest.Near(t, fmt.Sprint("ticks with seed ", seed), len(got), len(want), slack)
		simtest.Equal(t, "dropped", dropped, wantDropped)
		simtest.Equal(t, "the clock of its readings", reading.Clock, wantReading.Clock)
		for i := range min(len(got), len(want)) {
			if got[i].Tick != want[i].Tick || (got[i].Due-want[i].Due).Abs() > 2+time.Duration(slack)*want[i].Delta {
				t.Fatalf("seed %d: tick %d is %+v; want %+v", seed, i, got[i], want[i])
			}
		}
	}
}

func TestAMoveSurvivesWallClocksThatDisagree(t *testing.T) {
	from := simulate(t, clock.SimConfig{Start: 1000 * time.Hour})
	m := from.add(fleet.LoopConfig{TickRate: takt.Hz(100)})
	var state json.RawMessage
	from.sim.At(time.Second+5*ms, func() { state = suspend(t, m.Loop) })
	from.runFor(2 * time.Second)
	for skew, madeUp := range map[time.Duration]int{-900 * time.Hour: 0, -ms: 0, 100 * ms: 10, time.Hour: 25, 1e6 * time.Hour: 25} {
		to := simulate(t, clock.SimConfig{Start: 1000*time.Hour + time.Second + 5*ms + skew})
		moved := to.add(fleet.LoopConfig{Resume: state})
		simtest.Equal(t, "the clock of its readings", moved.Reading().Clock, time.Second+5*ms+min(max(skew, 0), 24*time.Hour))
		var room bool
		to.sim.At(900*ms, func() { room = to.HasRoom(takt.Hz(60), 0) })
		to.runFor(time.Second)
		if first := moved.ticks[0].Index; first != 101 || len(moved.ticks) != 100+madeUp || !room {
			t.Errorf("with clocks %v apart it ran %d ticks from %d, and HasRoom is %t; want %d from 101, and room", skew, len(moved.ticks), first, room, 100+madeUp)
		}
	}
}

func TestASleepingMatchKeepsWhatIsLeftOfItsTimer(t *testing.T) {
	var timers timer.Set[string]
	var firedAt time.Duration
	cfg := fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
		for range timers.Advance(tick.Tick) {
			firedAt = tick.Due
		}
		tick.Loop.SleepUntil(timers.NextDue())
		return nil
	}}
	timers.After(timer.GameTime(time.Minute), "turn over")
	from := simulate(t, clock.SimConfig{})
	m := from.add(cfg)
	from.sim.At(50*time.Second, func() { cfg.Resume = suspend(t, m.Loop) })
	from.runFor(51 * time.Second)

	saved, err := json.Marshal(timers)
	timers = timer.Set[string]{}
	simtest.Must(t, errors.Join(err, json.Unmarshal(saved, &timers)))
	to := simulate(t, clock.SimConfig{})
	moved := to.add(cfg)
	to.runFor(2 * time.Minute)
	simtest.Equal(t, "the time left", firedAt, 10*time.Second)
	simtest.Equal(t, "ticks", len(moved.ticks), 1)
}

func running(t testing.TB, cfg fleet.Config) *rig {
	r := newRig(t, cfg)
	go func() { _ = r.Run(t.Context()) }()
	return r
}

func TestSuspendFollowsAcceptedPostsAndRefusesLaterOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log []string
		m := running(t, fleet.Config{}).add(fleet.LoopConfig{Mailbox: 1, OnStop: func(reason error) { log = append(log, reason.Error()) }})
		simtest.Must(t, m.Post(func() { time.Sleep(time.Second) }))
		synctest.Wait()
		simtest.Must(t, m.Post(func() { log = append(log, "posted"); m.Pause() }))
		time.AfterFunc(ms, func() {
			if err := m.Post(func() {}); !errors.Is(err, fleet.ErrStopped) || !errors.Is(err, fleet.ErrSuspended) {
				t.Errorf("a later post gave %v; want ErrStopped and ErrSuspended", err)
			}
		})
		state := suspend(t, m.Loop)
		simtest.Equal(t, "what ran", fmt.Sprint(log), "[posted fleet: suspended]")
		simtest.Equal(t, "the posted pause is saved", strings.Contains(string(state), `"paused":true`), true)
		_, err := m.Suspend(t.Context())
		simtest.Equal(t, "a second Suspend is refused", errors.Is(err, fleet.ErrStopped), true)
	})
}

func TestASuspendThatTimesOutLeavesTheMatchRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := running(t, fleet.Config{}).add(fleet.LoopConfig{
			Tick: on(2, func(fleet.Tick) { time.Sleep(2 * time.Second) }), OnStop: func(error) { time.Sleep(2 * time.Second) },
		})
		within := func(d time.Duration) (json.RawMessage, error) {
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			return m.Suspend(ctx)
		}
		time.Sleep(100 * ms)
		if state, err := within(time.Second); state != nil || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("in a long tick: %s, %v; want no state and the context's error", state, err)
		}
		simtest.Must(t, m.Call(t.Context(), func() {}))
		if state, err := within(time.Second); state == nil || !errors.Is(err, fleet.ErrUnfinished) {
			t.Errorf("in a long OnStop: %s, %v; want the state and ErrUnfinished", state, err)
		}
		<-m.Done()
	})
}

func TestVersion1OfASuspendedMatch(t *testing.T) {
	fixture, err := os.ReadFile("testdata/match-v1.json")
	simtest.Must(t, err)
	r := simulate(t, clock.SimConfig{Start: 1_798_000_000 * time.Second})
	m := r.add(fleet.LoopConfig{Resume: fixture})
	again := suspend(t, m.Loop)
	simtest.Equal(t, "saved again", string(again), strings.TrimSpace(string(fixture)))

	m = r.add(fleet.LoopConfig{Resume: fixture})
	r.runFor(time.Second)
	want := fleet.Tick{Tick: takt.Tick{Index: 5032, Time: 90*time.Second + 500*ms, Delta: 15625 * us}, Loop: m.Loop, Due: 495 * ms}
	simtest.Equal(t, "the first tick", m.ticks[0], want)

	for naming, change := range map[string][2]string{
		"from a newer takt":     {`"version":1`, `"version":2`},
		`format is "other"`:     {"takt-match", "other"},
		"tick is -5000":         {`:5000`, `:-5000`},
		"time_ns is missing":    {`"time_ns":90000000000,`, ""},
		"do not agree":          {`:5000`, `:5001`},
		"paused is missing":     {`"paused":false,`, ""},
		"rate is missing":       {`"64Hz"`, `""`},
		`unknown field "pause"`: {"paused", "pause"},
		"unexpected end":        {"}", ""},
		"want at most 65536":    {"}", strings.Repeat(" ", 1<<16) + "}"},
	} {
		_, err := r.Add(fleet.LoopConfig{Tick: r.costing(0), Resume: []byte(strings.Replace(string(fixture), change[0], change[1], 1))})
		if err == nil || !strings.Contains(err.Error(), naming) {
			t.Errorf("got %v; want an error naming %q", err, naming)
		}
	}
	_, err = r.Add(fleet.LoopConfig{Tick: r.costing(0), Resume: fixture, SavedTick: takt.Tick{Index: 1}})
	simtest.Equal(t, "with a SavedTick too", fmt.Sprint(err), "fleet: Resume and SavedTick are both set; want only one")
}

// moveTo returns a function for Drain. A match that the other fleet refuses goes on where it was.
func moveTo(from, to *rig, tick func(fleet.Tick) error) func(context.Context, *fleet.Loop) error {
	return func(ctx context.Context, l *fleet.Loop) error {
		state, err := l.Suspend(ctx)
		if err != nil {
			return err
		}
		cfg := fleet.LoopConfig{Name: l.Name(), Tick: tick, Resume: state, Reserve: 100 * us}
		_, err = to.Admit(cfg)
		if err != nil {
			_, _ = from.Add(cfg)
		}
		return err
	}
}

func TestDrainMovesEachMatchAndTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := running(t, fleet.Config{Workers: 1}), running(t, fleet.Config{Workers: 1})
		var last sync.Map
		tick := func(tick fleet.Tick) error {
			if before, ok := last.Swap(tick.Loop.Name(), tick.Index); ok && before != tick.Index-1 {
				t.Errorf("%s ran tick %d after %d", tick.Loop.Name(), tick.Index, before)
			}
			return nil
		}
		for i := range 50 {
			from.add(fleet.LoopConfig{Name: fmt.Sprint(i), Tick: tick})
		}
		filler := to.add(fleet.LoopConfig{Reserve: 11 * ms})
		simtest.Equal(t, "the peer's room", to.Room(takt.Hz(60), 100*us), 23)
		time.AfterFunc(1500*ms, filler.Stop)

		began := time.Now()
		simtest.Must(t, from.Drain(t.Context(), moveTo(from, to, tick)))
		<-from.Drained()
		simtest.Equal(t, "the time taken", time.Since(began), 2*time.Second)
		simtest.Equal(t, "matches at the peer", len(to.Loops()), 50)
		_, err := from.Admit(fleet.LoopConfig{Tick: tick})
		simtest.Equal(t, "Admit", fmt.Sprint(errors.Is(err, fleet.ErrFull), " ", err), "true fleet: full: it is draining")
		simtest.Equal(t, "draining, with no room", from.Stats().Draining && from.Room(takt.Hz(60), 0) == 0, true)
		time.Sleep(time.Second)
	})
}

func TestHungMatchesDoNotHoldUpADrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := running(t, fleet.Config{}), running(t, fleet.Config{})
		for i := range 750 {
			m := from.add(fleet.LoopConfig{TickRate: takt.Hz(1)})
			if i%3 == 0 {
				simtest.Must(t, m.Post(func() { <-t.Context().Done() }))
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		defer cancel()
		err := from.Drain(ctx, moveTo(from, to, func(fleet.Tick) error { return nil }))
		simtest.Equal(t, "the error", strings.HasPrefix(fmt.Sprint(err), "fleet: 250 loops have not left"), true)
		simtest.Equal(t, "matches at the peer", len(to.Loops()), 500)
	})
}

func TestDrainWaitsForMatchesUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := running(t, fleet.Config{})
		r.add(fleet.LoopConfig{Name: "short", Tick: on(30, func(tick fleet.Tick) { tick.Loop.Stop() })})
		long := r.add(fleet.LoopConfig{Name: "long"})
		ctx, cancel := context.WithTimeout(t.Context(), 2500*ms)
		defer cancel()
		calls := make(chan string, 10)
		err := r.Drain(ctx, func(_ context.Context, l *fleet.Loop) error {
			calls <- l.Name()
			if l == long.Loop {
				return errors.New("no peer")
			}
			return nil
		})
		simtest.Equal(t, "the error", fmt.Sprint(err), "fleet: 1 loops have not left, such as \"long\": context deadline exceeded\n\"long\": no peer")
		simtest.Equal(t, "calls", len(calls), 4)
		select {
		case <-r.Drained():
			t.Error("it is drained with a match still running")
		default:
		}
		time.AfterFunc(300*ms, long.Stop)
		began := time.Now()
		simtest.Must(t, r.Drain(t.Context(), nil))
		simtest.Equal(t, "the wait for the last", time.Since(began), 300*ms)
	})
}

func TestASimulatedEventCanWaitForAMatch(t *testing.T) {
	r, log := simulate(t, clock.SimConfig{}), ""
	m := r.add(fleet.LoopConfig{Observers: []takt.Observer{new(simtest.Witness)}, OnStop: func(error) { log += "stopped" }})
	r.sim.At(time.Second+ms, func() {
		simtest.Must(t, m.Call(t.Context(), func() { log += "called " }))
		simtest.Must(t, m.Post(func() { log += "posted " }))
		simtest.Equal(t, "the state has its tick", strings.Contains(string(suspend(t, m.Loop)), `"tick":60,`), true)
		simtest.Equal(t, "what has run by then", log, "called posted stopped")
	})
	r.runFor(2 * time.Second)
	simtest.Equal(t, "ticks", len(m.ticks), 60)
}

func TestACheckpointIsWhatASuspensionWouldHaveGiven(t *testing.T) {
	for _, sleeps := range []bool{false, true} {
		var checkpoint, suspension json.RawMessage
		for _, state := range []*json.RawMessage{&checkpoint, &suspension} {
			r := simulate(t, clock.SimConfig{})
			m := r.add(fleet.LoopConfig{Tick: r.costing(ms)})
			r.sim.At(1005*ms, func() {
				if sleeps {
					m.SleepUntil(500)
				}
			})
			r.sim.At(2005*ms, func() {
				if state == &suspension {
					suspension = suspend(t, m.Loop)
					return
				}
				var err error
				checkpoint, _, err = m.Checkpoint(t.Context(), func() ([]byte, error) { return nil, nil })
				simtest.Must(t, err)
			})
			r.runFor(3 * time.Second)
		}
		simtest.Equal(t, "the checkpoint", string(checkpoint), string(suspension))
	}
}

func TestCheckpointsAgreeWithTheGameAndRefuseNoPost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := running(t, fleet.Config{Workers: 4})
		m := r.add(fleet.LoopConfig{Mailbox: 3, Tick: func(fleet.Tick) error { time.Sleep(5 * ms); return nil }})
		save := func() ([]byte, error) { return fmt.Appendf(nil, `"tick":%d,`, len(m.ticks)), nil }
		for range 12 {
			time.Sleep(85 * ms)
			for range 3 { // often in a tick, so that the mailbox is full
				simtest.Must(t, m.Post(func() {}))
			}
			resume, game, err := m.Checkpoint(t.Context(), save)
			simtest.Must(t, err)
			simtest.Equal(t, fmt.Sprintf("%s has %s", resume, game), strings.Contains(string(resume), string(game)), true)
		}
		simtest.Equal(t, "dropped ticks and refused posts", [2]int64{m.Stats().DroppedTicks, m.Stats().RefusedCalls}, [2]int64{})

		failure := errors.New("no memory")
		_, _, err := m.Checkpoint(t.Context(), func() ([]byte, error) { return nil, failure })
		is(t, "a save that fails", err, failure)
		_, _, err = m.Checkpoint(t.Context(), func() ([]byte, error) { m.Stop(); return nil, nil })
		is(t, "a match that has stopped", err, fleet.ErrStopped)
	})
}

func TestADrainKeepsFewGoroutines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := running(t, fleet.Config{})
		for _, m := range r.addMany(5000, fleet.LoopConfig{}) {
			m.Pause()
		}
		var extra atomic.Int64
		before := runtime.NumGoroutine()
		simtest.Must(t, r.Drain(t.Context(), func(_ context.Context, l *fleet.Loop) error {
			time.Sleep(ms)
			extra.Store(max(extra.Load(), int64(runtime.NumGoroutine()-before)))
			l.Stop()
			return nil
		}))
		simtest.Near(t, "the most goroutines", extra.Load(), 8, 40) // the count has any that are just ending
	})
}
