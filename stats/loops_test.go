package stats

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

// watchLoop gives a monitor 50 frames of a new loop, after some that it does not see.
func watchLoop(t *testing.T, monitor *Monitor, origin time.Duration, rate takt.Rate, unseen int) {
	loop := simtest.NewLoop(t, takt.Config{Clock: clock.NewSim(clock.SimConfig{Start: origin}), TickRate: rate, FrameRate: rate})
	for range unseen {
		simtest.Next(t, loop)
	}
	loop.AddObserver(monitor)
	for range 50 {
		simtest.Next(t, loop)
	}
	simtest.Must(t, loop.Close())
}

func TestTheTimeBetweenTwoLoopsIsInNoFigure(t *testing.T) {
	for _, origin := range []time.Duration{0, time.Hour, 9 * time.Hour} {
		for _, unseen := range []int{0, 50} { // with 50, the frames' indexes happen to follow
			monitor := newMonitor(t, Config{})
			watchLoop(t, monitor, time.Hour, takt.Hz(25), 0)
			watchLoop(t, monitor, origin, takt.Hz(50), unseen)
			s := monitor.Total()
			simtest.Equal(t, "counts", fmt.Sprint(s.Frames, s.Ticks, s.Elapsed, s.Late), "100 100 3s 0")
			simtest.Equal(t, "frame times", fmt.Sprint(s.FrameTime.Count, s.FrameTime.Min, s.FrameTime.Max), "98 20ms 40ms")
			simtest.Equal(t, "lateness", s.Lateness, steady(100, 0))
			simtest.Equal(t, "animation error", s.AnimationError, steady(98, 0))
			simtest.Equal(t, "the last second's frames", monitor.Recent(time.Second).Frames, 50)
		}
	}
}

func TestTheCollectorCanBeBlamedAgainAfterASimulatedLoop(t *testing.T) {
	g := newGame(t, takt.Config{}, clock.SimConfig{})
	watchLoop(t, g.monitor, 0, takt.Hz(50), 0)
	g.monitor.Attach(takt.Source{})
	s := g.run(t, 30, func(index int64) {
		if index == 20 {
			g.sim.Advance(50 * ms)
			g.gcEnd, g.gcCost = g.sim.Now(), 50*ms
		}
	})
	simtest.Equal(t, "late frames, and those of the collector", fmt.Sprint(s.Late, s.LateBy(GC)), "1 1")
}

func TestAResumedMatchsFiguresAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		monitor := newMonitor(t, Config{IgnoreGC: true})
		var saved []byte
		var ticks, dropped int64
		for range 3 {
			f, err := fleet.New(fleet.Config{})
			simtest.Must(t, err)
			go func() { _ = f.Run(t.Context()) }()
			match, err := f.Add(fleet.LoopConfig{TickRate: takt.Hz(50), Resume: saved, Observers: []takt.Observer{monitor}, Tick: func(fleet.Tick) error {
				ticks++
				return nil
			}})
			simtest.Must(t, err)
			time.Sleep(1005 * ms)
			saved, err = match.Suspend(t.Context())
			simtest.Must(t, err)
			dropped += match.Ledger().DroppedTicks
			time.Sleep(time.Minute)
		}
		s := monitor.Total()
		simtest.Equal(t, "ticks, dropped ticks and late frames", fmt.Sprint(s.Ticks, s.DroppedTicks, s.Late), fmt.Sprint(ticks, dropped, 0))
		simtest.Equal(t, "the time away dropped some", dropped > 5000, true)
		simtest.Equal(t, "frame times", s.FrameTime.Count, ticks-3)
		simtest.Near(t, "the longest", s.FrameTime.Max, 20*ms, ms)
		simtest.Equal(t, "elapsed", s.Elapsed, time.Duration(ticks)*20*ms)
	})
}
