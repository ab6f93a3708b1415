package engine_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestAWaitAtTheTickLimitSkipsNothingAndIsNoBurst(t *testing.T) {
	for name, cfg := range map[string]takt.Config{
		"the default":   {},
		"fast frames":   {FrameRate: takt.Hz(144)},
		"a server":      {Pacing: takt.PaceServer},
		"a queue":       {Policy: takt.Queue},
		"one a frame":   {Policy: takt.OnePerFrame},
		"variable":      {Policy: takt.Variable},
		"a speed limit": {MaxCatchUp: 1.25},
	} {
		const raised = 2005 * ms
		rig := simtest.New(t, cfg, clock.SimConfig{})
		rig.SetTickLimit(10)
		rig.Sim.At(raised, func() { rig.SetTickLimit(math.MaxInt64) })
		var resumed time.Duration
		frames := rig.Play(3 * time.Second)
		for _, f := range frames {
			waiting := f.Stamp > takt.Hz(60).Duration(11) && f.Timing.Start < raised
			if f.TickCount > 1 || f.DroppedTicks > 0 || f.RunningSlowly || f.Paused || waiting && (!f.Limited || f.LastTick != 10) || f.LastTick > 10 && f.Limited {
				t.Fatalf("%s: %+v", name, f.Frame)
			}
			if f.TickCount == 1 && f.LastTick == 11 {
				resumed = f.Timing.Start
			}
		}
		simtest.Near(t, name+": when tick 11 ran", resumed, raised+8*ms, 8*ms)
		simtest.Near(t, name+": paused", rig.Ledger().Paused, resumed-takt.Hz(60).Duration(11), 6*ms)
		simtest.Near(t, name+": ticks", simtest.Last(frames).LastTick, 70, 1)
	}
}

func TestALimitThatKeepsAheadChangesNothing(t *testing.T) {
	free, _ := takt.NewStepper(takt.Config{KeepJitter: true})
	limited, _ := takt.NewStepper(takt.Config{KeepJitter: true})
	for now := time.Duration(0); now < time.Second; now += 7 * ms {
		want := free.Advance(now)
		limited.SetTickLimit(want.LastTick)
		simtest.Equal(t, fmt.Sprint("the frame at ", now), limited.Advance(now), want)
	}
}

func TestALongFrameStopsAtTheLimitAndShowsTheNewestState(t *testing.T) {
	s, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(100)})
	s.Advance(0)
	s.SetTickLimit(3)
	f := s.Advance(time.Second)
	simtest.Equal(t, "ticks, owed and dropped", [...]int64{f.LastTick, f.OwedTicks, f.DroppedTicks}, [...]int64{3, 0, 0})
	simtest.Near(t, "alpha", f.Alpha, 1, 1e-6)
	simtest.Equal(t, "paused", s.Ledger().Paused, 960*ms+1)
	_, coming := s.NextTick()
	simtest.Equal(t, "a tick is coming", coming, false)
}

func TestStepsAndSprintsWaitAtTheLimit(t *testing.T) {
	for _, force := range []func(*takt.Stepper, int) error{(*takt.Stepper).Step, (*takt.Stepper).Sprint} {
		s, _ := takt.NewStepper(takt.Config{})
		s.Pause()
		s.SetTickLimit(2)
		simtest.Must(t, force(s, 5))
		var last []int64
		for i := range time.Duration(20) {
			if f := s.Advance(i); i%10 == 9 {
				last = append(last, f.LastTick)
				s.SetTickLimit(100)
			}
		}
		simtest.Equal(t, "the last tick, under each limit", fmt.Sprint(last), "[2 5]")
	}
}

func TestAHeldTickStaysAllButDueAtANewRate(t *testing.T) {
	s := simtest.Started(t, takt.Config{TickRate: takt.Hz(1_000_000)})
	s.SetTickLimit(0)
	s.Advance(ms)
	simtest.Must(t, s.SetTickRate(takt.Hz(100)))
	s.Advance(2 * ms)
	simtest.Equal(t, "owed", s.Ledger().Owed, 10*ms-1)
	s.SetTickLimit(math.MaxInt64)
	next, _ := s.NextTick()
	simtest.Equal(t, "the next tick", next, 2*ms+1)
}

func TestAHeldTickThatRunsEarlyIsNotWaitedForAgain(t *testing.T) {
	s := simtest.Started(t, takt.Config{TickRate: takt.Hz(100)})
	s.SetTickLimit(5)
	for k := range time.Duration(10) {
		s.Advance((k + 1) * 10 * ms)
	}
	s.SetTickLimit(math.MaxInt64)
	simtest.Must(t, s.Freeze(10*ms-1)) // the next frame plays one slowed nanosecond, which is no game time
	simtest.Must(t, s.SetScale(0.999))
	simtest.Equal(t, "the tick that was held", s.Advance(110*ms).LastTick, 6)
	simtest.Must(t, s.SetScale(1))
	simtest.Equal(t, "a frame later", s.Advance(120*ms+1).LastTick, 7)
}
