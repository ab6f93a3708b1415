package engine_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

// framework calls a game as Ebitengine does, and then waits for a refresh.
type framework struct {
	*takt.Loop
	t       *testing.T
	sim     *clock.Sim
	monitor *stats.Monitor

	display      takt.Rate
	update, draw time.Duration
	render       func(frame int64) time.Duration // the engine's own work, if any
}

func newFramework(t *testing.T, cfg takt.Config, hz int) *framework {
	monitor, err := stats.New(stats.Config{IgnoreGC: true})
	simtest.Must(t, err)
	e := &framework{t: t, sim: clock.NewSim(clock.SimConfig{}), monitor: monitor, display: takt.Hz(hz)}
	cfg.Pacing, cfg.Clock, cfg.Observers = takt.PaceHost, e.sim, []takt.Observer{monitor}
	e.Loop = simtest.NewLoop(t, cfg)
	return e
}

func (e *framework) play(frames int) (played []takt.Frame) {
	for range frames {
		frame := simtest.Next(e.t, e.Loop)
		for range frame.Ticks() {
			e.sim.Advance(e.update)
		}
		e.sim.Advance(e.draw)
		e.EndWork()
		if e.render != nil {
			e.sim.Advance(e.render(frame.Index))
		}
		if now := e.sim.Now(); e.display.Hz() > 0 {
			e.sim.Advance(e.display.Duration(e.display.Ticks(now)+1) - now)
		}
		played = append(played, frame)
	}
	return played
}

// every makes the engine take that long on one frame in n.
func every(n int64, took time.Duration) func(int64) time.Duration {
	return func(frame int64) time.Duration {
		if frame%n == 0 {
			return took
		}
		return 0
	}
}

func TestASlowDisplayIsNotRunningSlowly(t *testing.T) {
	for _, c := range []struct{ ticks, display, limit int }{{60, 50, 0}, {120, 60, 0}, {60, 50, 60}, {60, 24, 0}} {
		cfg := takt.Config{TickRate: takt.Hz(c.ticks)}
		if c.limit > 0 {
			cfg.FrameRate = takt.Hz(c.limit)
		}
		e := newFramework(t, cfg, c.display)
		for _, frame := range e.play(10*c.display + 1) {
			simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
		}
		simtest.Equal(t, "rate", e.Latest().FrameRate, takt.Hz(c.display))
		simtest.Equal(t, "ticks", e.Latest().LastTick, int64(10*c.ticks))
		simtest.Equal(t, "late frames", e.monitor.Total().Late > 0, c.display == 24)
	}
}

func TestAnEnginesSlowStartIsNotTakenForItsRate(t *testing.T) {
	e := newFramework(t, takt.Config{}, 60)
	e.render = func(frame int64) time.Duration {
		return map[int64]time.Duration{1: 290 * ms, 2: 60 * ms}[frame]
	}
	for _, frame := range e.play(20) {
		simtest.Equal(t, fmt.Sprint("the rate in frame ", frame.Index), frame.FrameRate, takt.Hz(60))
	}
	late := e.monitor.Total().LastLate
	simtest.Equal(t, "late frames", len(late), 2)
	simtest.Near(t, "ms by which the second frame is late", late[0].By.Seconds()*1000, 300-1000.0/60, 1e-3)

	simtest.Equal(t, "the rate of a host that stays slow", newFramework(t, takt.Config{}, 15).play(5)[4].FrameRate, takt.Hz(15))
}

func TestMissedRefreshesAreLateAndKeepTheRate(t *testing.T) {
	e := newFramework(t, takt.Config{TickRate: takt.Hz(30)}, 60)
	e.draw, e.render = 6*ms, every(10, 12*ms)
	e.play(1001)
	simtest.Must(t, e.Close())
	total := e.monitor.Total()
	simtest.Equal(t, "frames", total.Frames, 1001)
	simtest.Equal(t, "late frames", [2]int64{total.Late, total.LateBy(stats.Host)}, [2]int64{100, 100})
	simtest.Near(t, "headroom", total.Headroom, 0.64, 1e-6)
	simtest.Near(t, "the loop's headroom", e.Headroom(), 0.64, 1e-6)
}

func TestAnEngineThatReaches45FramesIsNamed(t *testing.T) {
	e := newFramework(t, takt.Config{}, 60)
	e.render = every(3, 20*ms)
	e.play(451)
	simtest.Must(t, e.Close())
	total := e.monitor.Total()
	simtest.Equal(t, "elapsed", total.Elapsed, 10*time.Second)
	simtest.Equal(t, "late frames", [2]int64{total.Late, total.LateBy(stats.Host)}, [2]int64{150, 150})
}

func TestTheGamesOwnOverloadIsNotTakenForASlowDisplay(t *testing.T) {
	e := newFramework(t, takt.Config{}, 60)
	e.draw = 20 * ms
	last := e.play(101)[100]
	simtest.Equal(t, "rate", last.FrameRate, takt.Hz(60))
	simtest.Equal(t, "running slowly", last.RunningSlowly, true)
	simtest.Equal(t, "late through drawing", e.monitor.Total().LateBy(stats.Draw), 99)
	simtest.Near(t, "headroom", e.Headroom(), -0.2, 1e-6)
}

func TestOverloadUnderACapStillDrops(t *testing.T) {
	e := newFramework(t, takt.Config{FrameRate: takt.Hz(60)}, 60)
	e.update = 25 * ms
	for _, frame := range e.play(200) {
		simtest.Near(t, "ticks in a frame", frame.TickCount, 0, 16)
	}
}

func TestACapCanBeSetAndRemoved(t *testing.T) {
	e := newFramework(t, takt.Config{FrameRate: takt.Hz(48)}, 144)
	for _, hz := range []int{48, 144, 72, 144} {
		e.ClearFrameRate()
		if hz != 144 {
			simtest.Must(t, e.SetFrameRate(takt.Hz(hz)))
		}
		frames := e.play(2*hz + 1)
		simtest.Near(t, fmt.Sprint("a second at ", hz), frames[2*hz].Stamp-frames[hz].Stamp, time.Second, 1)
		simtest.Equal(t, "rate", frames[2*hz].FrameRate, takt.Hz(hz))
	}
	simtest.Equal(t, "late frames and drops", e.monitor.Total().Late+e.Ledger().DroppedTicks, 0)
}

func TestAHiddenWindowMakesAThousandFramesASecondAndABrowserNeverWaits(t *testing.T) {
	seen, sim := new(simtest.Witness), clock.NewSim(clock.SimConfig{})
	loop := simtest.NewLoop(t, takt.Config{Pacing: takt.PaceHost, Wait: takt.WaitPrecise, Clock: sim, Observers: []takt.Observer{seen}})
	for range 1001 {
		simtest.Next(t, loop)
	}
	want := time.Second
	if runtime.GOOS == "js" {
		want = 0
	}
	simtest.Equal(t, "time waited", sim.Now(), want)
	for _, timing := range seen.Timings {
		simtest.Equal(t, "spin", timing.Spin, 0)
	}
}

func TestAHiddenTabIsForgivenByReset(t *testing.T) {
	e := newFramework(t, takt.Config{}, 60)
	e.play(100)
	e.sim.Advance(time.Minute)
	e.Reset()
	for _, frame := range e.play(100) {
		simtest.Equal(t, "ticks", frame.TickCount, 1)
	}
	simtest.Equal(t, "late frames", e.monitor.Total().Late, 0)
	simtest.Equal(t, "balance", simtest.Balances(e.Ledger()), true)
}

func TestTheHostsTimeIsNotWork(t *testing.T) {
	for name, c := range map[string]struct {
		endWork bool
		want    takt.Timing
	}{
		"EndWork":    {true, takt.Timing{Update: ms, Draw: 2 * ms, Present: 7 * ms, Drawn: true}},
		"no EndWork": {false, takt.Timing{Update: ms, Present: 9 * ms}},
	} {
		seen, sim := new(simtest.Witness), clock.NewSim(clock.SimConfig{})
		loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100), Pacing: takt.PaceHost, Clock: sim, Observers: []takt.Observer{seen}})
		for k := range time.Duration(4) {
			for range simtest.Next(t, loop).Ticks() {
				sim.Advance(ms)
			}
			sim.Advance(2 * ms)
			if c.endWork {
				loop.EndWork()
			}
			sim.Advance((k+1)*10*ms - sim.Now())
		}
		c.want.Ready, c.want.Deadline, c.want.Start, c.want.End, c.want.Interval = 20*ms, 20*ms, 20*ms, 30*ms, 10*ms
		simtest.Equal(t, name, seen.Timings[2], c.want)
	}
}

func TestPacingAndWaitingChangeOnARunningLoop(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	cfg := takt.Config{TickRate: takt.Hz(50), Vblank: takt.VblankConfig{Display: simdisplay.New(sim, takt.Hz(100), 0)}}
	rig := simtest.On(t, cfg, sim)
	rig.Draw = 2 * ms
	for second, c := range []struct {
		pacing       takt.Pacing
		wait         takt.Wait
		interval     time.Duration
		vsync, spins bool
	}{
		{takt.PaceCapped, takt.WaitEco, 20 * ms, true, false},
		{takt.PaceVblank, takt.WaitPrecise, 10 * ms, true, true},
		{takt.PaceHost, takt.WaitBalanced, 2 * ms, true, false},
		{takt.PaceServer, takt.WaitBalanced, 20 * ms, false, false},
		{takt.PaceUncapped, takt.WaitBalanced, 2 * ms, false, false},
		{takt.PaceCapped, takt.WaitBalanced, 20 * ms, true, true},
	} {
		simtest.Must(t, rig.SetPacing(c.pacing))
		simtest.Must(t, rig.SetWait(c.wait))
		last, what := simtest.Last(rig.Play(time.Duration(second+1)*time.Second)), c.pacing.String()
		simtest.Equal(t, what, last.Delta, c.interval)
		simtest.Equal(t, what+": vsync, spin, no draw", [...]bool{rig.WantsVsync(), last.Timing.Spin > 0, last.SkipDraw},
			[...]bool{c.vsync, c.spins, c.pacing == takt.PaceServer})
	}
	simtest.Equal(t, "balance", simtest.Balances(rig.Ledger()), true)

	plain := simtest.NewLoop(t, takt.Config{})
	for _, err := range []error{plain.SetPacing(takt.PaceVblank), plain.SetPacing(99), plain.SetWait(99)} {
		simtest.Equal(t, "a bad setting is refused", err != nil, true)
	}
}

func TestHostFramesAllocateNothing(t *testing.T) {
	stepper, jitter := simtest.Started(t, takt.Config{Pacing: takt.PaceHost}), simtest.Noise(1, 3*ms)
	var now time.Duration
	simtest.Equal(t, "allocations", testing.AllocsPerRun(1000, func() {
		now += 7*ms + now/time.Second%2*20*ms
		stepper.Advance(now + jitter())
	}), 0)
}

func TestASlowSpellThatWasChosenOrForgivenIsNotLearnt(t *testing.T) {
	for _, hz := range []int{60, 144, 50} {
		for name, spell := range map[string]func(e *framework){
			"lost focus": func(e *framework) { e.SetFocused(false); e.play(30); e.SetFocused(true) },
			"a cap":      func(e *framework) { simtest.Must(t, e.SetFrameRate(takt.Hz(15))); e.play(30); e.ClearFrameRate() },
			"a cap, then lost focus": func(e *framework) {
				simtest.Must(t, e.SetFrameRate(takt.Hz(30)))
				e.play(30)
				e.SetFocused(false)
				e.play(30)
				e.SetFocused(true)
				e.ClearFrameRate()
			},
			"a hidden tab":     func(e *framework) { e.render = every(1, time.Second); e.play(30); e.render = nil; e.Reset() },
			"a loading screen": func(e *framework) { e.draw = 70 * ms; e.play(30); e.draw = 0; e.Reset() },
		} {
			e := newFramework(t, takt.Config{TickRate: takt.Hz(hz)}, hz)
			e.play(100)
			spell(e)
			for i, frame := range e.play(30) {
				what := fmt.Sprintf("%s at %d Hz, frame %d after: ", name, hz, i+1)
				simtest.Equal(t, what+"rate", frame.FrameRate, takt.Hz(hz))
				simtest.Equal(t, what+"ticks", frame.TickCount, 1)
			}
		}
	}
}

func TestAHostThatStaysSlowAfterAResetIsLearntAgain(t *testing.T) {
	e := newFramework(t, takt.Config{}, 60)
	e.play(100)
	e.display = takt.Hz(30)
	for range 3 {
		e.play(60)
		e.Reset()
		for _, frame := range e.play(20)[3:] {
			simtest.Equal(t, "rate", frame.FrameRate, takt.Hz(30))
		}
	}
}

// A frame that is cut short under a low cap looks like a coarse clock, which lets the filter hold more lag than usual.
func TestLagFromUnderACapIsRepaidGently(t *testing.T) {
	const slow, refresh = 100 * time.Millisecond, time.Second / 144
	for name, spell := range map[string][]time.Duration{
		"the picture is ahead":  {slow / 2, refresh},
		"the picture is behind": slices.Concat([]time.Duration{slow / 2}, slices.Repeat([]time.Duration{refresh}, 16), []time.Duration{slow / 3, slow, slow}),
	} {
		stepper, err := takt.NewStepper(takt.Config{Pacing: takt.PaceHost, FrameRate: takt.Hz(10)})
		simtest.Must(t, err)
		var now, lag time.Duration
		play := func(delta time.Duration) time.Duration {
			now += delta
			step := stepper.Advance(now).SmoothDelta
			lag += delta - step
			return step
		}
		play(0)
		for _, delta := range slices.Concat(slices.Repeat([]time.Duration{slow}, 80), []time.Duration{refresh, slow - refresh, slow}, spell) {
			play(delta)
		}
		if lag.Abs() < 45*time.Millisecond {
			t.Fatalf("%s: the lag is only %v, which tests nothing", name, lag)
		}
		stepper.ClearFrameRate()
		for frame := range 2 * 144 {
			if step := play(refresh); (step - refresh).Abs() > refresh/8 {
				t.Errorf("%s: frame %d after the cap moves the picture by %v", name, frame, step)
			}
		}
		if lag.Abs() > time.Millisecond {
			t.Errorf("%s: the lag is still %v after two seconds", name, lag)
		}
	}
}
