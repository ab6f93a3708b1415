package takt_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

// playEach runs a loop on the simulated clock for a time.
func playEach(t *testing.T, cfg takt.Config, length time.Duration, each func(*takt.Loop, *clock.Sim, takt.Frame)) takt.Ledger {
	sim := clock.NewSim(clock.SimConfig{})
	cfg.Clock = sim
	loop, err := takt.New(cfg)
	simtest.Must(t, err)
	for frame := range loop.Frames(t.Context()) {
		each(loop, sim, frame)
		if frame.UITime >= length {
			break
		}
	}
	return loop.Ledger()
}

func TestAFreezeShowsTheImpactAndEndsByItself(t *testing.T) {
	for _, cfg := range []takt.Config{{}, {FrameRate: takt.Hz(144)}, {Pacing: takt.PaceServer}, {Policy: takt.OnePerFrame}, {Policy: takt.Queue}} {
		var hit, resumed time.Duration
		ledger := playEach(t, cfg, time.Second, func(loop *takt.Loop, _ *clock.Sim, f takt.Frame) {
			if frozen := hit > 0 && f.Stamp <= hit+120*ms; f.Frozen != frozen || frozen && (f.LastTick != 10 || f.Alpha < 0.999 || f.SmoothGameDelta() != 0) || f.TickCount > 1 {
				t.Fatalf("%v after the hit: %+v", f.Stamp-hit, f)
			}
			for tick := range f.Ticks() {
				switch tick.Index {
				case 10:
					hit = f.Stamp
					simtest.Must(t, loop.Freeze(120*ms))
					simtest.Must(t, loop.Freeze(50*ms))
				case 11:
					resumed = f.Stamp
				}
			}
		})
		simtest.Near(t, "from the hit to the next tick", resumed-hit, 137*ms, 14*ms)
		simtest.Equal(t, "paused", ledger.Paused, 120*ms)
	}
}

func TestAFreezeComposesWithScalesAndPauses(t *testing.T) {
	s, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(100), KeepJitter: true})
	s.Advance(0)
	simtest.Must(t, s.SetScale(0.5))
	simtest.Must(t, s.Freeze(100*ms))
	next, _ := s.NextTick()
	simtest.Equal(t, "the next tick", next, 120*ms)
	s.Advance(60 * ms)
	s.Pause()
	simtest.Equal(t, "frozen in a pause", s.Advance(1060*ms).Frozen, false)
	s.Resume()
	simtest.Equal(t, "ticks just before it is due", s.Advance(1120*ms-2).LastTick, 0)
	simtest.Equal(t, "and then", s.Advance(1120*ms).LastTick, 1)
	simtest.Equal(t, "a bad length", fmt.Sprint(s.Freeze(-ms)), "takt: Freeze length is -1ms; want 0 or more")
}

func TestTimersOnTheUIClockRunInAPause(t *testing.T) {
	var menu timer.Set[string]
	var fired time.Duration
	playEach(t, takt.Config{FrameRate: takt.Hz(100)}, time.Second, func(loop *takt.Loop, _ *clock.Sim, f takt.Frame) {
		for range menu.Advance(f.UITick()) {
			fired = f.UITime
		}
		if f.Index == 10 {
			loop.Pause()
			menu.After(timer.GameTime(250*ms), "hint")
		}
	})
	simtest.Equal(t, "when it fired", fired, 350*ms)
}

func TestSmoothGameDeltaFollowsPauseAndScale(t *testing.T) {
	frame := takt.Hz(144).Interval()
	playEach(t, takt.Config{FrameRate: takt.Hz(144)}, 3*time.Second, func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
		want := map[int64]time.Duration{0: frame, 1: frame / 4, 2: 0}[(f.Index-1)/100]
		switch {
		case f.Index <= 300:
			simtest.Near(t, fmt.Sprint("frame ", f.Index), f.SmoothGameDelta(), want, 10)
		case f.DroppedTicks > 0:
			simtest.Equal(t, "after a stall", f.SmoothGameDelta(), f.GameDelta)
		}
		switch f.Index {
		case 100:
			simtest.Must(t, loop.SetScale(0.25))
		case 200:
			loop.Pause()
		case 300:
			loop.Resume()
			sim.Advance(time.Second)
		}
	})
}

func TestFastForwardKeepsTheLeastFrameRate(t *testing.T) {
	run := func(least takt.Rate, tickCost time.Duration) (longest time.Duration, ledger takt.Ledger) {
		ledger = playEach(t, takt.Config{MinFrameRate: least}, 20*time.Second, func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
			if f.Index == 10 {
				simtest.Must(t, loop.SetScale(8))
			}
			for range f.Ticks() {
				sim.Advance(tickCost)
			}
			sim.Advance(ms)
			longest = max(longest, f.Delta)
		})
		return longest, ledger
	}
	_, free := run(takt.Rate{}, 4*ms)
	longest, held := run(takt.Hz(30), 4*ms)
	simtest.Equal(t, "the longest frame", longest, 33*ms)
	if kept := held.Simulated.Seconds() / held.Elapsed.Seconds() / (free.Simulated.Seconds() / free.Elapsed.Seconds()); kept < 0.95 || held.DroppedTicks == 0 {
		t.Errorf("it kept %.3f of its speed, and dropped %d ticks", kept, held.DroppedTicks)
	}
	_, light := run(takt.Hz(30), ms)
	simtest.Equal(t, "dropped by a game that can keep up", light.DroppedTicks, 0)
}

func TestOneSlowTickDropsNothingAtALeastFrameRate(t *testing.T) {
	ledger := playEach(t, takt.Config{MinFrameRate: takt.Hz(30)}, time.Second, func(_ *takt.Loop, sim *clock.Sim, f takt.Frame) {
		for tick := range f.Ticks() {
			sim.Advance(ms)
			if tick.Index == 20 {
				sim.Advance(200 * ms)
			}
		}
	})
	simtest.Equal(t, "dropped", ledger.DroppedTicks, 0)
}
