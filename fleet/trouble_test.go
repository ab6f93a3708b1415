package fleet_test

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

func (r *rig) expectRoom(when string, want bool) {
	loop, err := r.Admit(fleet.LoopConfig{Tick: func(fleet.Tick) error { return nil }})
	if err == nil {
		loop.Stop()
	}
	if room, load := r.HasRoom(takt.Hz(60), 0), r.Stats().Load; room != want || errors.Is(err, fleet.ErrFull) == want || load >= 1 == want {
		r.t.Errorf("%s: HasRoom is %v, Admit gives %v and the load is %v", when, room, err, load)
	}
}

func TestThereIsNoRoomWhileTheMachineTakesTheTime(t *testing.T) {
	for _, backlog := range []time.Duration{0, 500 * ms} { // the second is late, and drops nothing
		// Each sleep is far too long, as it is on a CPU that neighbours are using.
		r := simulate(t, clock.SimConfig{})
		r.addCrowd(100, fleet.LoopConfig{MaxBacklog: backlog}, 0, 0)
		for at := 5 * time.Second; at < 10*time.Second; at += 400 * ms {
			r.sim.Stall(at, 390*ms)
		}
		for at, want := range map[time.Duration]bool{4900 * ms: true, 6995 * ms: false, 9795 * ms: false, 13500 * ms: true} {
			r.sim.At(at, func() { r.expectRoom(fmt.Sprint(backlog, " at ", at), want) })
		}
		r.runFor(15 * time.Second)
	}
}

func TestThereIsNoRoomWhileMatchesQueueForAPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, pool := newRig(t, fleet.Config{Workers: 2}), make(chan struct{}, 4)
		var slow atomic.Bool
		r.addMany(200, fleet.LoopConfig{TickRate: takt.Hz(20), Tick: func(fleet.Tick) error {
			if slow.Load() {
				pool <- struct{}{}
				time.Sleep(3 * ms)
				<-pool
			}
			return nil
		}})
		go func() {
			time.Sleep(time.Second)
			r.expectRoom("at first", true)
			slow.Store(true)
			time.Sleep(2 * time.Second)
			r.expectRoom("2 s into the trouble", false)
			time.Sleep(2 * time.Second)
			simtest.Near(t, "load", r.Load(), 3, 0.3)
			slow.Store(false)
			time.Sleep(3 * time.Second)
			r.expectRoom("3 s after it", true)
		}()
		r.runFor(9 * time.Second)
	})
}

func TestAHungMatchShowsItsOwedTicksAndRefusedPosts(t *testing.T) {
	for others, room := range map[int]bool{3: false, 50: true} {
		synctest.Test(t, func(t *testing.T) {
			r, cfg := newRig(t, fleet.Config{Workers: 2}), fleet.LoopConfig{TickRate: takt.Hz(10)}
			r.addMany(others, cfg)
			cfg.Mailbox, cfg.Tick = 5, on(3, func(tick fleet.Tick) { defer tick.Loop.Zone("save").End(); time.Sleep(time.Minute) })
			m := r.add(cfg)
			go func() {
				time.Sleep(50 * time.Second)
				for range 12 {
					_ = m.Post(func() {})
				}
				own, all := m.Stats(), r.Stats()
				simtest.Near(t, "owed", own.OwedTicks, 497, 1)
				simtest.Equal(t, "owed and refused", [3]int64{all.OwedTicks, own.RefusedCalls, all.RefusedCalls}, [3]int64{own.OwedTicks, 7, 7})
				r.expectRoom(fmt.Sprint("one hung beside ", others), room)
			}()
			simtest.Equal(t, "owed afterwards", r.runFor(65*time.Second).OwedTicks, 0)
			simtest.Equal(t, "incident", fmt.Sprint(r.incidents[0].Tick, " ", r.incidents[0].Zone), "3 save")
		})
	}
}

func TestOneSpikeCanBeFoundWithItsTickAndZone(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.addCrowd(20, fleet.LoopConfig{}, 60*us, 0)
	var began time.Duration
	spiky := r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
		defer tick.Loop.Zone("world").End()
		r.sim.Advance(50 * us)
		for i := 0; i < 100 && tick.Index%60 == 0 && tick.Index <= 120; i++ {
			zone := tick.Loop.Zone("pathfind")
			r.sim.Advance(time.Duration(tick.Index) * 1250)
			zone.End()
			began = r.sim.Now() - 15050*us
		}
		return nil
	}})
	r.sim.At(6*time.Second, func() {
		got := r.Slowest(1)[0]
		simtest.Equal(t, "the match", got.Loop, spiky.Loop)
		simtest.Near(t, "when", got.WorstTick.At, began, 2*ms)
		simtest.Equal(t, "its tick", got.WorstTick, fleet.TimedTick{Index: 120, At: got.WorstTick.At, Took: 15050 * us, Zone: "pathfind"})
	})
	r.sim.At(63*time.Second, func() { simtest.Equal(t, "a minute later", spiky.Stats().WorstTick.Took, 50*us) })
	r.runFor(64 * time.Second)
	(*fleet.Loop)(nil).Zone("in a replay").End()
}

func TestHistogramsCountTickCostsAndCallWaits(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(10), Tick: func(tick fleet.Tick) error {
		simtest.Must(t, tick.Loop.Post(func() {}))
		r.sim.Advance(3 * ms)
		return nil
	}})
	stats := r.runFor(1050 * ms)
	for _, h := range []fleet.Histogram{stats.TickCost, stats.CallWait} {
		simtest.Equal(t, "count", h.Count, int64(len(m.ticks)))
		simtest.Near(t, "seconds", h.Seconds, 0.03, 1e-9)
		simtest.Equal(t, "buckets", [2]fleet.Bucket(h.Buckets[9:11]), [2]fleet.Bucket{{Within: 1 << 21}, {Within: 1 << 22, Count: 10}})
	}
}

func TestATimerInASleepKeepsItsTimeAtALowerRate(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	var timers timer.Set[string]
	timers.After(timer.GameTime(30*time.Second), "turn over")
	var firedAt time.Duration
	m := r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
		for range timers.Advance(tick.Tick) {
			firedAt = r.sim.Now()
		}
		tick.Loop.SleepUntil(timers.NextDue())
		return nil
	}})
	r.sim.At(1005*ms, func() { simtest.Must(t, m.SetTickRate(takt.Hz(5))) })
	r.runFor(10 * time.Minute)
	simtest.Near(t, "it fired", firedAt, 30*time.Second, 200*ms)
}

func TestASimulatedRunEndsWithItsContextThoughAMatchSleeps(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.add(fleet.LoopConfig{}).SleepUntil(60 * 3600)
	r.runFor(time.Second)
	simtest.Equal(t, "the time", r.sim.Now(), time.Second)
}

func TestANewRateInAPauseNeverTakesAReadingBack(t *testing.T) {
	for _, hz := range []int{5, 59, 240} {
		r, reached := simulate(t, clock.SimConfig{}), math.Inf(-1)
		m := r.add(fleet.LoopConfig{Tick: on(60, func(tick fleet.Tick) { r.sim.Advance(45 * ms); tick.Loop.Pause() })})
		r.sim.At(2*time.Second, func() { simtest.Must(t, m.SetTickRate(takt.Hz(hz))) })
		r.sim.At(3*time.Second, m.Resume)
		for at := 900 * ms; at < 4*time.Second; at += 7 * ms {
			r.sim.At(at, func() {
				reading := m.Reading()
				now := float64(reading.Tick) + reading.Fraction
				if now < reached {
					t.Errorf("at %v with %d Hz, it went from %v back to %v", at, hz, reached, now)
				}
				reached = now
			})
		}
		r.runFor(4 * time.Second)
	}
}

func TestAHangJustAfterASlowTickIsReportedAndRanked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fleet.Config{Workers: 2})
		loop := r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
			switch tick.Index {
			case 10:
				time.Sleep(50 * ms)
			case 60:
				defer tick.Loop.Zone("db").End()
				time.Sleep(15 * time.Second)
			}
			return nil
		}})
		ranked := make(chan fleet.TimedTick, 1)
		time.AfterFunc(6*time.Second, func() { ranked <- r.Slowest(1)[0].WorstTick })
		r.runFor(20 * time.Second)
		worst := <-ranked
		if worst.Index != 60 || worst.Zone != "db" || worst.At+worst.Took != 6*time.Second {
			t.Errorf("during the hang the worst tick was %+v; want tick 60, in db, still running", worst)
		}
		simtest.Equal(t, "the worst tick afterwards", loop.Stats().WorstTick.Took.Round(ms), 15*time.Second)
		simtest.Equal(t, "incidents", len(r.incidents), 2)
		if got := r.incidents[1]; got.Kind != fleet.Slow || got.Tick != 60 || got.Zone != "db" || got.At != r.incidents[0].At+10*time.Second {
			t.Errorf("the second incident is %+v; want tick 60 in db, 10s after the first", got)
		}
	})
}

func TestTheNextWorstTickTakesThePlaceOfOneThatIsForgotten(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	r.add(fleet.LoopConfig{TickRate: takt.Hz(1), Tick: func(tick fleet.Tick) error {
		defer tick.Loop.Zone(fmt.Sprint("zone ", tick.Index)).End()
		r.sim.Advance(map[int64]time.Duration{2: 243 * ms, 55: 150 * ms, 60: 30 * ms}[tick.Index])
		return nil
	}})
	for at, want := range map[time.Duration]string{61: "243ms zone 2", 65: "150ms zone 55", 117: "30ms zone 60", 125: "0s "} {
		r.sim.At(at*time.Second, func() {
			worst := r.Slowest(1)[0].WorstTick
			simtest.Equal(t, fmt.Sprint("the worst at ", at*time.Second), fmt.Sprint(worst.Took, " ", worst.Zone), want)
		})
	}
	r.runFor(130 * time.Second)
}

func TestAHangInAFunctionOrOnStopOfASleepingMatchShows(t *testing.T) {
	hang := func() { time.Sleep(time.Minute) }
	for name, cause := range map[string]func(*match){
		"a posted function": func(m *match) { _ = m.Post(hang) },
		"OnStop":            func(m *match) { m.Stop() },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := running(t, fleet.Config{})
			r.addMany(3, fleet.LoopConfig{})
			m := r.add(fleet.LoopConfig{OnStop: func(error) { hang() }})
			m.SleepUntil(math.MaxInt64)
			time.Sleep(time.Second)
			cause(m)
			time.Sleep(30 * time.Second)
			simtest.Equal(t, name+": hung loops", r.Stats().HungLoops, 1)
			worst := r.Slowest(1)[0]
			simtest.Equal(t, name+": the slowest", worst.Loop, m.Loop)
			simtest.Near(t, name+": for how long", worst.HungFor, 30*time.Second, ms)
			m.Stop()
			<-m.Done()
			simtest.Equal(t, name+": afterwards", [2]int{r.Stats().HungLoops, int(m.Stats().HungFor)}, [2]int{})
		})
	}
}

func TestAPanicNamesItsZone(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	for name, inner := range map[string]func(fleet.Tick){
		"deferred":    func(tick fleet.Tick) { defer tick.Loop.Zone("deferred").End(); explode(tick) },
		"wrapped":     func(tick fleet.Tick) { zone := tick.Loop.Zone("wrapped"); defer func() { zone.End() }(); explode(tick) },
		"never ended": func(tick fleet.Tick) { tick.Loop.Zone("never ended"); explode(tick) },
		"world":       explode,
	} {
		r.add(fleet.LoopConfig{Name: name, Tick: func(tick fleet.Tick) error {
			zone := tick.Loop.Zone("long and over")
			r.sim.Advance(10 * ms)
			zone.End()
			if name != "never ended" {
				defer tick.Loop.Zone("world").End()
			}
			inner(tick)
			return nil
		}})
	}
	r.runFor(time.Second)
	simtest.Equal(t, "incidents", len(r.incidents), 4)
	for _, incident := range r.incidents {
		simtest.Equal(t, "the zone", incident.Zone, incident.Loop.Name())
	}
}

func TestOneSlowMatchLeavesRoomBesideSleepers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, fleet.Config{})
		for _, m := range r.addMany(200, fleet.LoopConfig{}) {
			m.SleepUntil(math.MaxInt64)
		}
		r.add(fleet.LoopConfig{Tick: func(fleet.Tick) error { time.Sleep(25 * ms); return nil }})
		if stats := r.runFor(5 * time.Second); stats.DroppedTicks == 0 || stats.Load > 0.1 {
			t.Errorf("%d ticks were dropped, and the load is %v", stats.DroppedTicks, stats.Load)
		}
	})
}

func TestATickThatReturnsItsCancelledQueryHasNotFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, posted := newRig(t, fleet.Config{}), false
		m := r.add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
			simtest.Must(t, tick.Loop.Post(func() { posted = true }))
			simtest.Equal(t, "Drain is refused", errors.Is(r.Drain(t.Context(), nil), fleet.ErrOwnTurn), true)
			<-tick.Loop.Context().Done()
			return fmt.Errorf("query: %w", tick.Loop.Context().Err())
		}})
		stats := r.runFor(time.Second)
		if !posted || stats.Draining || !errors.Is(m.Err(), fleet.ErrClosed) {
			t.Errorf("posted is %v, draining %v, and the reason %v", posted, stats.Draining, m.Err())
		}
	})
}
