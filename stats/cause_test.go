package stats

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// game is a loop on the simulated clock, with a Monitor and a simulated collector.
type game struct {
	sim     *clock.Sim
	loop    *takt.Loop
	monitor *Monitor
	display *simdisplay.Display // if set, a present waits for it

	// What each part of a frame costs.
	tick, draw, present, between time.Duration

	gcEnd, gcCost time.Duration
	gcReads       int
}

func newGame(t testing.TB, cfg takt.Config, simCfg clock.SimConfig) *game {
	t.Helper()
	g := &game{sim: clock.NewSim(simCfg), monitor: newMonitor(t, Config{})}
	cfg.Clock, cfg.Observers = g.sim, []takt.Observer{g.monitor, g}
	cfg.Vblank.Display = simdisplay.New(g.sim, takt.Ratio(60000, 1001), 107*ms)
	var err error
	g.loop, err = takt.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	g.monitor.collector = g
	g.monitor.Attach(takt.Source{}) // as on a real clock, where the collector can be blamed
	return g
}

func newMonitor(t testing.TB, cfg Config) *Monitor {
	t.Helper()
	monitor, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return monitor
}

func (g *game) Observe(takt.Frame, takt.Timing) { g.sim.Advance(g.between) }
func (g *game) Settle()                         {}

func (g *game) Cost(span time.Duration) time.Duration {
	g.gcReads++
	if g.sim.Now()-g.gcEnd > span {
		return 0
	}
	return g.gcCost
}

// run plays so many frames, calling each, if it is set, as they begin.
func (g *game) run(t testing.TB, frames int64, each func(index int64)) Summary {
	for frame := range g.loop.Frames(t.Context()) {
		if each != nil {
			each(frame.Index)
		}
		for range frame.Ticks() {
			g.sim.Advance(g.tick)
		}
		g.sim.Advance(g.draw)
		g.loop.EndWork()
		g.sim.Advance(g.present)
		if g.display != nil {
			g.display.Present()
		}
		frames--
		if frames == 0 {
			break
		}
	}
	return g.monitor.Total()
}

func pacings() map[string]takt.Config {
	destiny := takt.Quirks{Destiny: true, DestinyPump: true}
	return map[string]takt.Config{
		"capped":         {},
		"precise":        {Wait: takt.WaitPrecise},
		"server":         {Pacing: takt.PaceServer},
		"uncapped":       {Pacing: takt.PaceUncapped, Policy: takt.Variable},
		"vblank":         {Pacing: takt.PaceVblank},
		"late start":     {Pacing: takt.PaceVblank, LowLatency: true},
		"half vblank":    {Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Divisor: 2}},
		"variable rate":  {Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{VariableRefresh: takt.Hz(60)}},
		"queue":          {Policy: takt.Queue},
		"limited":        {MaxCatchUp: 1.25},
		"xna":            {KeepJitter: true, Quirks: takt.Quirks{XNA: true}},
		"destiny":        {TickRate: takt.Every(33366 * time.Microsecond), Policy: takt.OnePerFrame, KeepJitter: true, Quirks: destiny},
		"destiny queue":  {TickRate: takt.Every(33366 * time.Microsecond), Policy: takt.Queue, KeepJitter: true, Quirks: destiny},
		"destiny vblank": {TickRate: takt.Every(33366 * time.Microsecond), Policy: takt.OnePerFrame, Pacing: takt.PaceVblank, Quirks: destiny},
	}
}

func TestHealthyLoopHasNoLateFrames(t *testing.T) {
	configs := pacings()
	configs["1 Hz"] = takt.Config{TickRate: takt.Hz(1)}
	configs["one an hour"] = takt.Config{TickRate: takt.Every(time.Hour), Pacing: takt.PaceServer}
	configs["144 on 60"] = takt.Config{FrameRate: takt.Hz(144)}
	configs["30 on 60"] = takt.Config{FrameRate: takt.Hz(30)}
	for name, cfg := range configs {
		g := newGame(t, cfg, clock.SimConfig{Start: time.Hour, Jitter: ms / 2})
		g.tick, g.draw = 2*ms, 3*ms
		simtest.Equal(t, name, fmt.Sprint(g.run(t, 2000, nil).LastLate), "[]")
		simtest.Equal(t, name+": readings of the collector", g.gcReads, 0)
	}
}

func TestLockingToADisplayAtAnyPhaseIsNotLate(t *testing.T) {
	for name, cfg := range pacings() {
		if cfg.Pacing != takt.PaceVblank {
			continue
		}
		for start := range 17 {
			g := newGame(t, cfg, clock.SimConfig{Start: time.Duration(start) * ms})
			g.draw = 3 * ms
			simtest.Equal(t, name, fmt.Sprint(g.run(t, 30, nil).LastLate), "[]")
		}
	}
}

func TestSteadyVsyncJustBelowTheFrameRateIsNotLate(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceUncapped} {
		g := newGame(t, takt.Config{Pacing: pacing}, clock.SimConfig{})
		g.draw, g.display = 3*ms, simdisplay.New(g.sim, takt.Ratio(60000, 1001), 0)
		simtest.Equal(t, pacing.String(), g.run(t, 5000, nil).Late, 0)
	}
}

func TestControlsMakeNoFrameLate(t *testing.T) {
	for name, cfg := range pacings() {
		g := newGame(t, cfg, clock.SimConfig{})
		g.tick, g.draw = ms, ms
		for i, control := range []func(){
			func() { g.loop.SetFocused(false) }, func() { g.loop.SetFocused(true) },
			g.loop.Pause, func() { _ = g.loop.Step(100) }, g.loop.Resume, func() { _ = g.loop.Sprint(100) },
			func() { _ = g.loop.SetScale(0.3) }, func() { _ = g.loop.SetScale(1) },
			func() { _ = g.loop.SetTickRate(takt.Hz(2)) }, func() { _ = g.loop.SetTickRate(takt.Hz(60)) },
			func() { g.sim.Advance(time.Second); g.loop.Reset() },
		} {
			g.sim.At(time.Duration(i+1)*1077*ms, control)
		}
		g.sim.At(15*time.Second, func() { _ = g.loop.Close() })
		simtest.Equal(t, name, fmt.Sprint(g.run(t, -1, nil).LastLate), "[]")
	}
}

func TestEachHitchGetsItsCause(t *testing.T) {
	const hitch = 90 * ms
	for name, cfg := range pacings() {
		for _, c := range []struct {
			cause  Cause
			inject func(*game)
		}{
			{Update, func(g *game) { g.tick = hitch }},
			{Draw, func(g *game) { g.draw = hitch }},
			{Vsync, func(g *game) { g.present = hitch }},
			{Stall, func(g *game) { g.between = hitch }},
			{Stall, func(g *game) { g.sim.Stall(g.sim.Now()+7*ms/2, hitch) }},
			{GC, func(g *game) { g.tick, g.gcCost, g.gcEnd = hitch, hitch, g.sim.Now()+hitch }},
			{Update, func(g *game) { g.tick, g.gcCost, g.gcEnd = hitch, ms, g.sim.Now()+hitch }},     // too cheap
			{Update, func(g *game) { g.tick, g.gcCost, g.gcEnd = hitch, hitch, g.sim.Now()-100*ms }}, // too early
		} {
			g := newGame(t, cfg, clock.SimConfig{})
			total := g.run(t, 200, func(index int64) {
				g.tick, g.draw, g.present, g.between = ms, ms, 0, 0
				if index == 100 {
					c.inject(g)
				}
			})
			if name == "uncapped" && c.cause == Stall && total.LateBy(Stall) == 0 {
				c.cause = Draw // with no wait, the freeze falls in the next frame's draw
			}
			if total.Late != 1 || total.LateBy(c.cause) != 1 {
				t.Errorf("%s: got %v; want one late through %v", name, total.LastLate, c.cause)
			}
		}
	}
}

func TestOversleep(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50), Wait: takt.WaitEco}, clock.SimConfig{Oversleep: []time.Duration{0, 0, 5 * ms, 0, ms}})
	total := g.run(t, 10, nil)
	simtest.Equal(t, "late frames", fmt.Sprint(total.LastLate), "[frame 3 was 5ms late: oversleep frame 8 was 5ms late: oversleep]")
	simtest.Equal(t, "lateness", total.Lateness.Mean, 1200*time.Microsecond)

	g = newGame(t, takt.Config{TickRate: takt.Hz(50), Wait: takt.WaitEco}, clock.SimConfig{Oversleep: []time.Duration{0, 15 * ms}})
	simtest.Equal(t, "most of a frame", g.run(t, 10, nil).LateBy(Oversleep), 5)

	g = newGame(t, takt.Config{Wait: takt.WaitEco}, clock.SimConfig{Oversleep: []time.Duration{0, 5 * ms}})
	g.monitor.sampler.judge.Tolerance = 6 * ms
	simtest.Equal(t, "within a wider tolerance", g.run(t, 10, nil).Late, 0)
}

func TestThePartThatGrewIsBlamedNotTheLargest(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50)}, clock.SimConfig{})
	g.draw = 15 * ms
	total := g.run(t, 60, func(index int64) {
		g.tick = ms
		if index == 50 {
			g.tick = 9 * ms
		}
	})
	simtest.Equal(t, "late frames", total.LastLate[total.Late-1], LateFrame{Index: 51, Start: 1024 * ms, By: 4 * ms, After: 24 * ms, Cause: Update, Tick: 50})
	simtest.Equal(t, "how many", total.Late, 1)
}

func TestWorkThatMissesARefreshIsNotBlamedOnVsync(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50)}, clock.SimConfig{})
	total := g.run(t, 60, func(index int64) {
		g.draw, g.present = 18*ms, ms
		if index == 50 {
			g.draw, g.present = 21*ms, 19*ms
		}
	})
	simtest.Equal(t, "late frames", fmt.Sprint(total.LastLate), "[frame 51 was 20ms late: draw]")
}

func TestCausesSurviveJSON(t *testing.T) {
	data, err := json.Marshal(Causes())
	simtest.Equal(t, "JSON", fmt.Sprint(string(data), err), `["update","draw","vsync","oversleep","gc","stall","host"]<nil>`)
	var causes []Cause
	simtest.Equal(t, "error", json.Unmarshal(data, &causes), nil)
	simtest.Equal(t, "causes", slices.Equal(causes, Causes()), true)
	simtest.Equal(t, "an unknown one", new(Cause).UnmarshalText([]byte("luck")) != nil, true)
}
