package stats

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func steady(count int64, d time.Duration) Distribution {
	return Distribution{count, d, d, d, d, d, d, d}
}

func TestSteadyLoop(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50)}, clock.SimConfig{})
	g.tick, g.draw, g.present = 3*ms, 4*ms, 5*ms
	s := g.run(t, 100, nil)
	simtest.Equal(t, "counts", fmt.Sprint(s.Frames, s.Draws, s.Ticks, s.Elapsed, s.Dropped), "100 100 200 2s 0s")
	simtest.Equal(t, "frame time", s.FrameTime, steady(99, 20*ms))
	simtest.Equal(t, "tick cost", s.TickCost, steady(200, 3*ms))
	simtest.Equal(t, "draw cost", s.DrawCost, steady(100, 4*ms))
	simtest.Equal(t, "lateness", s.Lateness, steady(100, 0))
	simtest.Equal(t, "animation error", s.AnimationError, steady(99, 0))
	simtest.Near(t, "update headroom", s.UpdateHeadroom, 0.7, 1e-6)
	simtest.Near(t, "draw headroom", s.DrawHeadroom, 0.8, 1e-6)
	simtest.Near(t, "headroom", s.Headroom, 0.5, 1e-6)
}

func TestHeadroomAgreesWithTheLoop(t *testing.T) {
	for name, cfg := range pacings() {
		for _, tick := range []time.Duration{2 * ms, 40 * ms} {
			g := newGame(t, cfg, clock.SimConfig{Start: time.Hour})
			g.tick, g.draw = tick, ms/2
			simtest.Near(t, name, g.run(t, 200, nil).Headroom, g.loop.Headroom(), 1e-6)
		}
	}
}

func TestDroppedTimeAgreesWithTheLedger(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50)}, clock.SimConfig{})
	g.sim.Stall(110*ms, 2*time.Hour)
	s, ledger := g.run(t, 20, nil), g.loop.Ledger()
	simtest.Equal(t, "ticks", s.DroppedTicks, 359987)
	simtest.Equal(t, "time", s.Dropped, ledger.Dropped)
	simtest.Equal(t, "elapsed", s.Elapsed, ledger.Elapsed)
	simtest.Equal(t, "a percentile beyond the histogram", s.FrameTime.P99, 2*time.Hour+10*ms)
}

func TestPercentilesAreWithinATenthOfAPercent(t *testing.T) {
	g := newGame(t, takt.Config{}, clock.SimConfig{})
	cost := g.run(t, 1000, func(index int64) { g.draw = time.Duration(index) * 10 * time.Microsecond }).DrawCost
	simtest.Equal(t, "exact figures", fmt.Sprint(cost.Min, cost.Mean, cost.Max), "10µs 5.005ms 10ms")
	for exact, got := range map[time.Duration]time.Duration{5000: cost.P50, 9500: cost.P95, 9900: cost.P99, 9990: cost.P999} {
		exact *= time.Microsecond
		if got < exact || got > exact+exact/1000 {
			t.Errorf("got %v, want %v", got, exact)
		}
	}
}

func TestAnimationError(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50)}, clock.SimConfig{})
	uneven := g.run(t, 100, func(index int64) { g.draw = time.Duration(index%2) * 3 * ms })
	simtest.Equal(t, "uneven draws", uneven.AnimationError, steady(99, 3*ms))

	g = newGame(t, takt.Config{TickRate: takt.Hz(50), Policy: takt.OnePerFrame}, clock.SimConfig{})
	g.tick = 25 * ms
	simtest.Equal(t, "a game slowed by its frames", g.run(t, 100, nil).AnimationError, steady(99, 5*ms))

	g = newGame(t, takt.Config{TickRate: takt.Hz(35), FrameRate: takt.Hz(144), KeepJitter: true}, clock.SimConfig{})
	smooth := g.run(t, 400, func(index int64) {
		switch index {
		case 100:
			_ = g.loop.SetScale(0.25)
		case 200:
			g.loop.Pause()
		case 250:
			g.loop.Resume()
		case 300:
			g.loop.SuppressDraw()
		}
	}).AnimationError
	simtest.Equal(t, "interpolated frames measured", smooth.Count, 347)
	simtest.Equal(t, "their error is only rounding", smooth.Max < time.Microsecond, true)
}

func TestRecentForgetsAndTotalDoesNot(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50)}, clock.SimConfig{})
	total := g.run(t, 5000, func(index int64) {
		g.draw = ms
		if index <= 200 && index%10 == 0 {
			g.draw = 30 * ms
		}
	})
	simtest.Equal(t, "total", fmt.Sprint(total.Frames, total.Late, total.DrawCost.Max), "5000 20 30ms")
	simtest.Equal(t, "late frames kept", fmt.Sprint(len(total.LastLate), total.LastLate[0].Index, total.LastLate[15].Index), "16 51 201")
	recent := g.monitor.Recent(time.Second)
	simtest.Equal(t, "the last second", fmt.Sprint(recent.Elapsed, recent.Late, recent.DrawCost), fmt.Sprint(time.Second, 0, steady(50, ms)))
	simtest.Equal(t, "frames in the longest window", g.monitor.Recent(time.Hour).Frames, defaultRecentFrames)
	simtest.Equal(t, "frames in no window", g.monitor.Recent(0).Frames, 0)
}

func TestReadersChangeNothing(t *testing.T) {
	play := func(readers int) Summary {
		g := newGame(t, takt.Config{}, clock.SimConfig{Jitter: 9 * ms, Seed: 1})
		var group sync.WaitGroup
		var done atomic.Bool
		for range readers {
			group.Go(func() {
				for ; !done.Load(); runtime.Gosched() {
					if s := g.monitor.Total(); s.DrawCost.Count != s.Frames {
						t.Errorf("a torn summary: %d draws in %d frames", s.DrawCost.Count, s.Frames)
					}
					g.monitor.Recent(time.Second)
				}
			})
		}
		g.sim.Stall(time.Second, time.Second)
		s := g.run(t, 10000, func(index int64) { g.tick, g.draw = ms, time.Duration(index%23)*ms })
		done.Store(true)
		group.Wait()
		// These sums are rounded in a different order.
		for _, headroom := range []*float64{&s.Headroom, &s.UpdateHeadroom, &s.DrawHeadroom} {
			*headroom = math.Round(*headroom * 1e4)
		}
		return s
	}
	if unread, read := play(0), play(2); !reflect.DeepEqual(unread, read) {
		t.Errorf("unread:\n%+v\nread:\n%+v", unread, read)
	}
}

func TestLoopGoesOnWhileAReaderIsStuck(t *testing.T) {
	g := newGame(t, takt.Config{}, clock.SimConfig{})
	g.monitor.readers.Lock()
	total := g.run(t, 10000, func(index int64) {
		if index == 10000 {
			g.monitor.readers.Unlock()
		}
	})
	simtest.Equal(t, "frames", total.Frames, 10000)
}

func TestWithAStepper(t *testing.T) {
	monitor := newMonitor(t, Config{IgnoreGC: true})
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
	simtest.Equal(t, "error", err, nil)
	for _, now := range []time.Duration{0, 20 * ms, 40 * ms, 90 * ms, 10 * ms} {
		timing := takt.Timing{Ready: now, Deadline: now, Start: now, End: now + ms, Draw: ms, Drawn: true}
		monitor.Observe(stepper.Advance(now), timing)
	}
	s := monitor.Total()
	simtest.Equal(t, "summary", fmt.Sprint(s.Frames, s.FrameTime.Count, s.LastLate), "4 2 [frame 3 was 30ms late: stall]")
	simtest.Near(t, "headroom", s.Headroom, 0.95, 1e-6)
}

func TestBadConfigNamesTheField(t *testing.T) {
	for message, cfg := range map[string]Config{
		"Tolerance is -1ms": {Tolerance: -ms}, "RecentFrames is -1": {RecentFrames: -1}, "RecentFrames is 2000000": {RecentFrames: 2e6},
	} {
		_, err := New(cfg)
		simtest.Equal(t, message, strings.Contains(fmt.Sprint(err), message), true)
	}
}

// feeder returns a function that gives monitor one more frame of the given length.
func feeder(monitor *Monitor, length time.Duration) func() {
	frame := takt.Frame{Delta: length, TickCount: 1, TickRate: takt.Hz(50), Scale: 1}
	timing := takt.Timing{Interval: 20 * ms, Update: 2 * ms, Drawn: true}
	return func() {
		frame.Index++
		frame.GameTime += length
		timing.Ready, timing.Draw = timing.End, time.Duration(frame.Index*7919)%(5*ms)
		timing.Deadline, timing.Start = timing.Start+timing.Interval, timing.Start+length
		timing.End = timing.Start + timing.Update + timing.Draw
		monitor.Observe(frame, timing)
	}
}

func TestObserveAllocatesNothing(t *testing.T) {
	for _, length := range []time.Duration{20 * ms, time.Hour} {
		feed := feeder(newMonitor(t, Config{RecentFrames: 8}), length)
		simtest.Equal(t, "allocations", testing.AllocsPerRun(200, feed), 0)
	}
}

// hostedAt runs frames under a host that calls at a rate.
func hostedAt(t *testing.T, cfg Config, rates ...int) (*Monitor, *takt.Loop) {
	sim := clock.NewSim(clock.SimConfig{})
	monitor, err := New(cfg)
	simtest.Must(t, err)
	loop, err := takt.New(takt.Config{Pacing: takt.PaceHost, Clock: sim, Observers: []takt.Observer{monitor}})
	simtest.Must(t, err)
	for _, hz := range rates {
		for range 10 * hz {
			_, err := loop.Next(t.Context())
			simtest.Must(t, err)
			loop.EndWork()
			sim.Advance(takt.Hz(hz).Interval())
		}
	}
	return monitor, loop
}

func TestAHostThatFallsStaysLate(t *testing.T) {
	without, _ := hostedAt(t, Config{}, 60, 20)
	simtest.Equal(t, "late frames with no target", without.Recent(time.Second).LateBy(Host), 20)
	simtest.Equal(t, "it holds its rate", without.Recent(time.Second).HoldsRate, false)
	recovered, _ := hostedAt(t, Config{}, 60, 20, 20, 20, 60)
	simtest.Equal(t, "late frames in a fall of 30 s", recovered.Total().Late, 600)
	simtest.Equal(t, "it holds its rate afterwards", recovered.Recent(time.Second).HoldsRate, true)
	frames := make([]Frame, 2)
	without.Frames(frames)
	simtest.Equal(t, "the latest frame", frames[1], Frame{50 * ms, takt.Hz(60).Interval(), true})
	with, _ := hostedAt(t, Config{Target: takt.Hz(60)}, 60, 20)
	simtest.Equal(t, "with one", with.Recent(time.Second).LateBy(Host), 20)
	faster, _ := hostedAt(t, Config{Target: takt.Hz(60)}, 144)
	simtest.Equal(t, "on a faster host", faster.Total().Late, 0)
	_, err := New(Config{Target: takt.Hz(-1)})
	simtest.Equal(t, "a bad target is refused", err != nil, true)
}

func TestAWindowOnASlowerDisplayIsLateOnlyForAMinute(t *testing.T) {
	for slower, wantLate := range map[int]bool{60: false, 30: true} {
		soon, _ := hostedAt(t, Config{}, 144, slower)
		later, _ := hostedAt(t, Config{}, 144, slower, slower, slower, slower, slower, slower, slower)
		simtest.Equal(t, "late after 10 s", soon.Recent(time.Second).Late > 0, true)
		simtest.Equal(t, "late after 70 s", later.Recent(time.Second).Late > 0, wantLate)
	}
	neverWell, _ := hostedAt(t, Config{}, 20)
	simtest.Equal(t, "a host that was always slow holds its rate", neverWell.Total().HoldsRate, false)
	unfed, err := New(Config{})
	simtest.Must(t, err)
	simtest.Equal(t, "no frames hold their rate", unfed.Total().HoldsRate, false)
}

func TestHeadroomIsNegativeWhileTicksKeepBeingDropped(t *testing.T) {
	monitor, loop := hostedAt(t, Config{}, 60, 1)
	simtest.Near(t, "the monitor's", monitor.Recent(5*time.Second).Headroom, -3, 0.01)
	simtest.Equal(t, "the loop's is negative", loop.Headroom() < 0, true)
	_, loop = hostedAt(t, Config{}, 1, 60)
	simtest.Equal(t, "after it has recovered", loop.Headroom(), 1)
}

func TestFrameTimesAreTheLatestAndAllocateNothing(t *testing.T) {
	monitor, _ := hostedAt(t, Config{}, 2, 1)
	times := make([]time.Duration, 30)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(5, func() { monitor.FrameTimes(times) }), 0)
	simtest.Equal(t, "the times", [4]time.Duration{times[1], times[2], times[21], times[22]}, [4]time.Duration{0, 500 * ms, 500 * ms, time.Second})
}
