package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestAFreezeShowsTheImpactAndEndsByItself(t *testing.T) {
	for _, cfg := range []takt.Config{{}, {FrameRate: takt.Hz(144)}, {Pacing: takt.PaceServer}, {Policy: takt.OnePerFrame}, {Policy: takt.Queue}} {
		var hit, resumed time.Duration
		ledger := simtest.PlayEach(t, cfg, time.Second, func(loop *takt.Loop, _ *clock.Sim, f takt.Frame) {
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

func TestThawEndsAFreezeOnAStepper(t *testing.T) {
	s := simtest.Started(t, takt.Config{TickRate: takt.Hz(100)})
	s.Thaw() // there is none yet
	simtest.Must(t, s.Freeze(time.Hour))
	simtest.Equal(t, "frozen", s.Advance(50*ms).Frozen, true)
	s.Thaw()
	next, _ := s.NextTick()
	simtest.Equal(t, "the next tick", next, 60*ms)
	frame := s.Advance(60 * ms)
	simtest.Equal(t, "frozen, and ticks", fmt.Sprint(frame.Frozen, frame.TickCount), "false 1")
	simtest.Equal(t, "ledger", s.Ledger(), takt.Ledger{Elapsed: 60 * ms, Simulated: 10 * ms, Paused: 50 * ms, Ticks: 1})
}

func TestThawCountsFromItsCallOnALoop(t *testing.T) {
	for _, c := range []struct{ length, thawAt, wantPaused time.Duration }{
		{time.Hour, 2900 * ms, 2900 * ms},
		{time.Hour, 2005 * ms, 2000 * ms}, // within a tick of a frame, so ticks stay in phase
		{2300 * ms, 2900 * ms, 2300 * ms}, // it had ended by itself
	} {
		rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(1)}, clock.SimConfig{})
		simtest.Must(t, rig.Freeze(c.length))
		rig.Sim.At(c.thawAt, rig.Thaw)
		rig.Play(3 * time.Second)
		simtest.Equal(t, "ledger", rig.Ledger(), takt.Ledger{Elapsed: 3 * time.Second, Simulated: 3*time.Second - c.wantPaused, Paused: c.wantPaused, Ticks: rig.Latest().LastTick})
	}
}
