package drive_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/interp"
	"github.com/takt/takt/stats"
)

func idle(*engine) error { return nil }

// events counts what a player did, or what a game saw.
type events struct {
	presses, releases int
	wheel, text       float64
}

func (v *events) see(d *devices) {
	if d.justPressed(jump) {
		v.presses++
	}
	if d.justReleased(jump) {
		v.releases++
	}
	for _, typed := range d.now.chars {
		v.text += float64(typed)
	}
	v.wheel += d.now.wheel
}

// player presses a key, types, and scrolls in spells with an event in every frame. It also rattles a modifier.
func player(e *engine, seed uint64) (did *events) {
	random, did := rand.New(rand.NewPCG(seed, 0)), new(events)
	var nextToggle time.Duration
	var shifted bool
	e.beforeFrame = func() {
		now := e.sim.Now()
		if now >= nextToggle {
			down := did.presses == did.releases
			e.stroke(jump, down)
			nextToggle = now + time.Duration(80+random.IntN(200))*ms
			if down {
				did.presses++
			} else {
				did.releases++
			}
		}
		if now/time.Second%3 == 0 {
			e.pending.wheel, did.wheel = e.pending.wheel+0.25, did.wheel+0.25
		}
		if random.IntN(10) == 0 {
			e.pending.chars, did.text = append(e.pending.chars, 'é'), did.text+'é'
			for range random.IntN(4) {
				shifted = !shifted
				e.stroke(shift, shifted)
			}
		}
	}
	return did
}

func TestEachEventReachesOneTick(t *testing.T) {
	for _, hz := range []int{30, 50, 60, 75, 120, 144, 240} {
		for _, tps := range []int{30, 60, 120} {
			random := rand.New(rand.NewPCG(uint64(hz), uint64(tps)))
			var seen events
			var ticks int64
			e := newEngine(t, hz, tps, drive.Config{}, func(e *engine) error {
				seen.see(&e.devices)
				ticks++
				simtest.Equal(t, "tick", e.Tick().Index, ticks)
				if random.IntN(2*tps) == 0 {
					e.sim.Advance(time.Duration(random.IntN(120)) * ms)
				}
				return nil
			})
			did := player(e, 1)
			e.play(time.Minute)
			e.beforeFrame = nil
			e.play(time.Second)

			what := fmt.Sprint(tps, " on ", hz, ": ")
			simtest.Equal(t, what+"events", seen, *did)
			simtest.Near(t, what+"ticks", float64(ticks), 61*float64(tps), 0.2*float64(tps))
		}
	}
}

// tapEvery has the player tap jump so many times, each for length. An event reaches the engine at the next frame's poll.
func tapEvery(e *engine, taps int, period, length time.Duration) {
	began, strokes := e.sim.Now(), 0
	e.beforeFrame = func() {
		for ; strokes < 2*taps && e.sim.Now() >= began+time.Duration(strokes/2)*period+time.Duration(strokes%2)*length; strokes++ {
			e.stroke(jump, strokes%2 == 0)
		}
	}
	e.play(time.Duration(taps)*period + time.Second)
}

func TestTapsAreSeenOnceEachWhileDrawIsSlow(t *testing.T) {
	for _, length := range []time.Duration{ms, 12 * ms, 60 * ms} {
		for _, period := range []time.Duration{130 * ms, 200 * ms, 370 * ms} {
			var seen events
			e := newEngine(t, 60, 60, drive.Config{}, func(e *engine) error { seen.see(&e.devices); return nil })
			e.draw = func() { e.sim.Advance(100 * ms) }
			e.play(2 * time.Second)
			tapEvery(e, 30, period, length)
			simtest.Equal(t, fmt.Sprint("presses of ", length, " every ", period), seen.presses, 30)
		}
	}
}

func TestInSlowMotionEveryPressIsSeenAndTheGameGoesOnAfterwards(t *testing.T) {
	for _, hz := range []int{60, 144} {
		for _, scale := range []float64{0.01, 0.05, 0.25} {
			var seen events
			e := newEngine(t, hz, 60, drive.Config{}, func(e *engine) error { seen.see(&e.devices); return nil })
			simtest.Must(t, e.Loop.SetScale(scale))
			e.play(2 * time.Second)
			tapEvery(e, 20, 200*ms, 100*ms)
			what := fmt.Sprint("at ", scale, " on ", hz, ": ")
			simtest.Equal(t, what+"events", seen, events{presses: 20, releases: 20})
			before := e.Tick().Index
			e.play(10 * time.Second)
			simtest.Near(t, what+"ticks in the next 10 s", float64(e.Tick().Index-before), 600*scale, 1.5)
		}
	}
}

func TestSlowMotionWithNoInputIsSmooth(t *testing.T) {
	var shown interp.Float
	e := newEngine(t, 60, 60, drive.Config{}, func(e *engine) error { shown.Set(e.Tick(), e.Tick().Time.Seconds()); return nil })
	simtest.Must(t, e.Loop.SetScale(0.05))
	e.play(3 * time.Second)
	last := shown.At(e.Frame())
	e.draw = func() {
		simtest.Near(t, "step", (shown.At(e.Frame())-last)*60, 0.05, 0.005)
		last = shown.At(e.Frame())
	}
	e.play(10 * time.Second)
}

func TestAGameThatTogglesItsPauseInUpdateCanResume(t *testing.T) {
	for _, c := range [][2]int{{60, 60}, {144, 60}, {60, 240}} {
		for name, setPaused := range map[string]func(*takt.Loop, bool){
			"Pause":    func(l *takt.Loop, paused bool) { map[bool]func(){true: l.Pause, false: l.Resume}[paused]() },
			"SetScale": func(l *takt.Loop, paused bool) { simtest.Must(t, l.SetScale(map[bool]float64{false: 1}[paused])) },
		} {
			paused, ticks := false, 0
			e := newEngine(t, c[0], c[1], drive.Config{}, func(e *engine) error {
				ticks++
				if e.justPressed(menuKey) {
					paused = !paused
					setPaused(e.Loop, paused)
				}
				return nil
			})
			e.play(time.Second)
			for range 3 {
				e.tap(menuKey)
				ticks = 0
				e.tap(jump)
				e.play(time.Second)
				simtest.Equal(t, fmt.Sprint(c, name, ": ticks in the pause"), ticks, 0)
				e.tap(menuKey)
				ticks = 0
				e.play(time.Second)
				simtest.Near(t, fmt.Sprint(c, name, ": ticks after it"), ticks, c[1], 1+c[1]/c[0])
			}
		}
	}
}

func TestUpdatePausedHearsOfEveryPauseAndOfEachEventInIt(t *testing.T) {
	var e *engine
	var inMenu, inGame events
	var calls int
	e = newEngine(t, 144, 60, drive.Config{Controls: true, UpdatePaused: func() error {
		calls++
		inMenu.see(&e.devices)
		if e.justPressed(menuKey) {
			e.Loop.Resume()
		}
		return nil
	}}, func(e *engine) error {
		inGame.see(&e.devices)
		if e.justPressed(menuKey) {
			e.Loop.Pause()
		}
		return nil
	})
	e.play(time.Second)
	simtest.Equal(t, "calls before a pause", calls, 0)
	for _, pause := range []int64{menuKey, pauseKey} {
		e.tap(pause)
		tick := e.Tick()
		tapEvery(e, 5, 100*ms, ms)
		simtest.Equal(t, "the tick in the pause", e.Tick(), tick)
		e.tap(pause)
		calls = 0
		e.tap(jump)
		simtest.Equal(t, "calls after it", calls, 0)
	}
	simtest.Equal(t, "in the menu, and in the game", [2]events{inMenu, inGame}, [2]events{{presses: 10, releases: 10}, {presses: 2, releases: 2}})
}

func TestMotionIsSmoothAndTheEnginesDurationsCountTicks(t *testing.T) {
	for _, c := range [][2]int{{60, 60}, {120, 60}, {144, 60}, {165, 60}, {240, 60}, {75, 60}, {60, 30}, {60, 120}} {
		hz, tps := c[0], c[1]
		var shown interp.Float
		var heldFor int64
		e := newEngine(t, hz, tps, drive.Config{}, func(e *engine) error {
			shown.Set(e.Tick(), e.Tick().Time.Seconds())
			if e.duration(jump) > 0 {
				heldFor++
				simtest.Near(t, fmt.Sprint(c, ": duration"), e.duration(jump), heldFor, int64(tps/hz/2))
			}
			return nil
		})
		e.play(3 * time.Second)
		e.stroke(jump, true)
		e.play(100 * ms)
		last := shown.At(e.Frame())
		e.draw = func() {
			simtest.Near(t, fmt.Sprint(c, ": step"), (shown.At(e.Frame())-last)*float64(hz), 1, 0.01)
			last = shown.At(e.Frame())
		}
		e.play(30 * time.Second)
	}
}

func TestTheGameSeesAndSetsItsOwnTPS(t *testing.T) {
	want, ticks := 60, 0
	e := newEngine(t, 144, want, drive.Config{}, func(e *engine) error {
		simtest.Equal(t, "TPS in Update", e.TPS(), want)
		ticks++
		if ticks == 120 {
			want = 20
			e.SetTPS(want)
		}
		return nil
	})
	e.draw = func() { simtest.Equal(t, "TPS in Draw", e.TPS(), want) }
	e.play(4 * time.Second)
	simtest.Near(t, "ticks", ticks, 160, 1)
	e.WithGamesRate(e.draw)

	for _, c := range [][2]int{{0, 0}, {-1, 144}, {30, 30}} { // as from another goroutine
		e.beforeFrame = func() { e.beforeFrame, want = nil, c[0]; e.WithGamesRate(func() { e.SetTPS(want) }) }
		e.play(time.Second)
		ticks = 1000
		e.play(time.Second)
		simtest.Near(t, fmt.Sprint("ticks a second at a TPS of ", want), ticks-1000, c[1], 1)
	}
}

func TestAnEngineThatStopsOrSlowsItsCallsCausesNoBurstAndNoBlame(t *testing.T) {
	for _, hz := range []int{60, 144} {
		for name, away := range map[string]func(*engine){
			"a hidden tab": func(e *engine) { e.sim.Advance(5 * time.Second) },
			"a short stop": func(e *engine) { e.sim.Advance(300 * ms) },
			"many stops": func(e *engine) {
				for range 5 {
					e.sim.Advance(time.Second)
					e.play(time.Second)
				}
			},
			"lost focus": func(e *engine) { e.unfocused = true; e.play(5 * time.Second); e.unfocused = false },
			"a covered window": func(e *engine) {
				e.unfocused, e.beforeFrame = true, func() { e.sim.Advance(time.Second) }
				e.play(10 * time.Second)
				e.unfocused, e.beforeFrame = false, nil
			},
		} {
			monitor, err := stats.New(stats.Config{})
			simtest.Must(t, err)
			var inFrame int
			e := newEngine(t, hz, 60, drive.Config{Observers: []takt.Observer{monitor}}, func(*engine) error { inFrame++; return nil })
			e.draw = func() { simtest.Near(t, name+": ticks in a frame", inFrame, 1, 1); inFrame = 0 }
			e.play(2 * time.Second)
			away(e)
			e.play(2 * time.Second)
			total := monitor.Total()
			simtest.Equal(t, fmt.Sprint(name, " at ", hz, ": late and dropped"), [2]int64{total.Late, total.DroppedTicks}, [2]int64{})
			simtest.Equal(t, name+": rate", e.Frame().FrameRate, takt.Hz(hz))
		}
	}
}

func TestRenderingThatStaysVerySlowIsNotTakenForAbsence(t *testing.T) {
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, err)
	var ticks int
	e := newEngine(t, 60, 60, drive.Config{Observers: []takt.Observer{monitor}, Overlay: true, LogLateFrames: true}, func(*engine) error { ticks++; return nil })
	e.play(2 * time.Second)
	e.display, ticks = takt.Hz(2), 0
	e.play(20 * time.Second)
	total := monitor.Total()
	simtest.Equal(t, "a frame runs its whole backlog", ticks > 37*15, true)
	simtest.Near(t, "run or dropped, but for two gaps", int64(ticks)+total.DroppedTicks, 37*30, 15)
	simtest.Equal(t, "the host is blamed", total.LateBy(stats.Host) > 0, true)
	simtest.Equal(t, e.Readout.Figures, strings.HasPrefix(e.Readout.Figures, "2 fps  "), true)
	simtest.Must(t, e.Close())
	simtest.Equal(t, e.log.String(), strings.Contains(e.log.String(), fmt.Sprintf(", and %d in all\n", monitor.Total().DroppedTicks)), true)
}

func TestASteadyRateThatFewDisplaysHaveIsLate(t *testing.T) {
	for hz, late := range map[int]bool{9: true, 14: true, 30: true, 50: false, 60: false} {
		e := newEngine(t, hz, 60, drive.Config{Overlay: true}, idle)
		e.play(30 * time.Second) // by which the rate has been learnt
		r := &e.Readout
		r.Hitch = ""
		e.play(2 * time.Second)
		simtest.Equal(t, fmt.Sprint(hz, " fps: the graph is red"), r.Frames[len(r.Frames)-1].Late, late)
		simtest.Equal(t, fmt.Sprint(hz, " fps: the host is blamed"), strings.HasSuffix(r.Hitch, " host"), late)
	}
}

func TestVerySlowFramesWithoutFocusAreForgivenButNotInSilence(t *testing.T) {
	const want = "under 4 fps without focus, so the game runs slow"
	e := newEngine(t, 60, 60, drive.Config{Overlay: true, LogLateFrames: true}, idle)
	e.play(2 * time.Second)
	e.unfocused, e.beforeFrame = true, func() { e.sim.Advance(time.Second) }
	e.play(10 * time.Second)
	simtest.Equal(t, "overlay", e.Readout.Figures, want)
	e.unfocused, e.beforeFrame = false, nil
	e.play(3 * time.Second)
	simtest.Equal(t, e.Readout.Figures, strings.HasPrefix(e.Readout.Figures, "60 fps"), true)
	simtest.Must(t, e.Close())
	simtest.Equal(t, "log", e.log.String(), "takt: "+want+"\n")
}

func TestTheEnginesStartUpIsForgiven(t *testing.T) {
	e := newEngine(t, 60, 60, drive.Config{LogLateFrames: true}, idle)
	e.play(40 * ms)
	e.sim.Advance(150 * ms)
	e.play(time.Second)
	simtest.Must(t, e.Close())
	simtest.Equal(t, "log", e.log.String(), "")
}

func TestTheKeysPauseStepAndChangeTheSpeed(t *testing.T) {
	var ticks int
	e := newEngine(t, 144, 60, drive.Config{Controls: true, Overlay: true}, func(*engine) error { ticks++; return nil })
	inASecond := func() int { ticks = 0; e.play(time.Second); return ticks }
	e.play(time.Second)
	e.tap(pauseKey)
	simtest.Equal(t, "paused", inASecond(), 0)
	simtest.Equal(t, "the overlay says so", strings.HasSuffix(e.Readout.Figures, "paused"), true)
	e.tap(stepKey)
	e.tap(stepKey)
	simtest.Equal(t, "steps", ticks, 2)
	e.tap(pauseKey)
	for _, want := range []int{30, 15, 240, 120, 60} {
		e.tap(speedKey)
		simtest.Near(t, "ticks a second", inASecond(), want, 2)
	}
	e.tap(overlayKey)
	simtest.Equal(t, "hidden", e.Readout.Hidden, true)
}

func TestWithoutControlsTheKeysAreTheGames(t *testing.T) {
	e := newEngine(t, 60, 60, drive.Config{}, idle)
	e.tap(pauseKey)
	e.tap(ringKey)
	simtest.Equal(t, "paused", e.Frame().Paused, false)
}

func TestAGameHearsOfAClosingWindowInAPause(t *testing.T) {
	quit := errors.New("quit")
	closing := tickinput.Of(tickinput.Window, 0, tickinput.Closing)
	e := newEngine(t, 60, 60, drive.Config{Controls: true}, func(e *engine) error {
		if e.window.Has(closing) {
			return quit
		}
		return nil
	})
	e.tap(pauseKey)
	e.BeginFrame()
	e.window.Set(closing, 1)
	simtest.Equal(t, "error", e.Update(), quit)
	simtest.Equal(t, "it draws again", e.BeginDraw(), false)
}

func TestTheOverlayAndTheLogNameAHitch(t *testing.T) {
	e := newEngine(t, 60, 60, drive.Config{Overlay: true, LogLateFrames: true}, func(e *engine) error {
		if e.Tick().Index == 100 {
			e.sim.Advance(60 * ms)
		}
		return nil
	})
	e.play(2 * time.Second)
	simtest.Must(t, e.Close())
	simtest.Equal(t, "overlay", e.Readout.Hitch, "+50 ms update")
	logged := regexp.MustCompile(`^frame 102 took 66\.\dms, so frame 103 was (49|50)(\.\d)?ms late: update\n$`)
	simtest.Equal(t, e.log.String(), logged.MatchString(e.log.String()), true)
}

func TestWithNoOptionAFrameAllocatesNothing(t *testing.T) {
	e := newEngine(t, 144, 60, drive.Config{}, idle)
	player(e, 1)
	e.play(10 * time.Second)
	simtest.Equal(t, "allocations in a second", testing.AllocsPerRun(3, func() { e.play(time.Second) }), 0)
}
