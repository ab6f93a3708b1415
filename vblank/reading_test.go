package vblank_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/vblank"
)

// alwaysReads returns a check that every reading from the scene's start time on has a phrase.
func alwaysReads(t *testing.T, what, phrase string) func(*window, takt.Frame, time.Duration) {
	return func(w *window, _ takt.Frame, _ time.Duration) {
		if reading := w.loop.SwapQueue().String(); w.polled > w.from && !strings.Contains(reading, phrase) {
			t.Fatalf("%s: at %v the queue is %q; want %q", what, w.polled, reading, phrase)
		}
	}
}

func TestAMisplacedEndWorkIsNamedAndCostsNoFrames(t *testing.T) {
	for place, phrase := range map[endWorkPlace]string{
		nowhere:                "unknown: EndWork is not being called",
		afterTheSwap:           "unknown: the wait for the screen comes before EndWork",
		afterTheSwapAndTheWork: "unknown: the wait for the screen comes before EndWork",
	} {
		for _, hz := range []float64{50, 60, 75, 144, 240} {
			for depth := 1; depth <= 3; depth++ {
				for _, source := range []float64{0, 60, sameMonitor} {
					s := sceneAt(hz, depth)
					s.endWork, s.sourceHz, s.from, s.until = place, source, 4*second, 20*second
					s.work, s.seed = simdisplay.Steady(2*ms, ms/2), uint64(depth)
					what := fmt.Sprintf("place %d, %v Hz, depth %d, source %v", place, hz, depth, source)
					simtest.Near(t, what+": frames a second", s.play(t, alwaysReads(t, what, phrase)).fps, hz, hz/200)
				}
			}
		}
	}
}

func TestAGameWithNoEndWorkKeepsItsRateWhenVsyncGoesOff(t *testing.T) {
	s := sceneAt(144, 3)
	s.endWork, s.sourceHz = nowhere, 0
	s.change = func(w *window) {
		if w.sim.Now() > 5*second {
			w.display.Sync = simdisplay.NoVsync
		}
	}
	simtest.Near(t, "frames a second", s.play(t, nil).fps, 60, 1)
}

func TestASearchThatGoesOnSaysWhatToCheck(t *testing.T) {
	for what, change := range map[string]func(*scene){
		"variable refresh": func(s *scene) { s.sync = simdisplay.VariableRefresh },
		"slow frames":      func(s *scene) { s.work = simdisplay.Steady(20*ms, ms) },
		"slow frames that are all alike": func(s *scene) {
			s.work = func(*rand.Rand, time.Duration) (cpu, gpu time.Duration) { return 20 * ms, ms }
		},
	} {
		s := sceneAt(60, 3)
		s.from, s.until = 4*second, 5*time.Minute
		change(&s)
		got := s.play(t, alwaysReads(t, what, "VariableRefresh is set for G-Sync"))
		simtest.Near(t, what+": frames a second", got.fps, s.plainVsync().fps, 0.1)
	}
}

func TestASearchAfterALongBreakIsNotCalledAFailure(t *testing.T) {
	s := sceneAt(60, 3)
	s.until = 25 * second
	s.change = func(w *window) { w.loop.SetFocused(w.sim.Now()/(10*second) != 1) }
	s.play(t, func(w *window, _ takt.Frame, _ time.Duration) {
		simtest.Equal(t, "the search has failed", strings.Contains(w.loop.SwapQueue().Why, "cannot be found"), false)
	})
}

func TestEachSettingThatLeavesTheQueueAloneIsNamed(t *testing.T) {
	for _, c := range []struct {
		phrase  string
		config  func(*takt.Config)
		control func(*takt.Loop) error // in every frame after the first five seconds
	}{
		{phrase: "LowLatency is off", config: func(c *takt.Config) { c.LowLatency = false }},
		{phrase: "vblank.Open", config: func(c *takt.Config) { c.Vblank.Display = new(vblank.Estimator) }},
		{phrase: "ties ticks to frames", config: func(c *takt.Config) { c.Policy = takt.OnePerFrame }},
		{phrase: "VariableRefresh keeps", config: func(c *takt.Config) { c.Vblank.VariableRefresh = takt.Hz(60) }},
		{phrase: "VariableRefresh keeps", config: func(c *takt.Config) { c.Vblank = takt.VblankConfig{VariableRefresh: takt.Hz(60)} }},
		{phrase: "leaves refreshes out", config: func(c *takt.Config) { c.FrameRate = takt.Hz(30) }},
		{phrase: "leaves refreshes out", config: func(c *takt.Config) { c.Vblank.Divisor = 2 }},
		{phrase: "not PaceVblank", config: func(c *takt.Config) { c.Pacing = takt.PaceCapped }},
		{phrase: "as with plain vsync", config: func(c *takt.Config) { c.Pacing = takt.PaceHost }},
		{phrase: "FrameRate caps", config: func(c *takt.Config) { c.Pacing, c.FrameRate = takt.PaceHost, takt.Hz(30) }},
		{phrase: "as with plain vsync", control: func(l *takt.Loop) error { return l.SetPacing(takt.PaceHost) }},
		{phrase: "as in a sprint", control: func(l *takt.Loop) error { return l.Sprint(1000) }},
		{phrase: "lost the focus", control: func(l *takt.Loop) error { l.SetFocused(false); return nil }},
	} {
		s := sceneAt(60, 3)
		s.from = 6 * second
		w := s.open()
		cfg := takt.Config{Pacing: takt.PaceVblank, LowLatency: true, Clock: w.sim, Vblank: takt.VblankConfig{Display: w.systemDisplay()}}
		if c.config != nil {
			c.config(&cfg)
		}
		w.loop = simtest.NewLoop(t, cfg)
		for check := alwaysReads(t, "a setting", c.phrase); w.sim.Now() < 8*second; {
			f := simtest.Next(t, w.loop)
			if c.control != nil && w.sim.Now() > 5*second {
				simtest.Must(t, c.control(w.loop))
			}
			check(w, f, w.frame(f.Index))
		}
	}
}

func TestTheQueueIsEmptiedAgainAfterItWasDeclined(t *testing.T) {
	s := sceneAt(60, 3)
	s.from, s.until = 12*second, 30*second
	s.change = func(w *window) {
		simtest.Must(t, w.loop.SetPacing(map[bool]takt.Pacing{true: takt.PaceHost, false: takt.PaceVblank}[w.sim.Now()/(5*second) == 1]))
	}
	expect(t, "afterwards", s.play(t, alwaysReads(t, "afterwards", "believed")), 15*ms, 0.0001)
}

func TestAQueueThatHoldsFramesSaysWhy(t *testing.T) {
	count := func(work simdisplay.Work) (checking, covering int) {
		s := sceneAt(60, 3)
		s.work = work
		s.play(t, func(w *window, _ takt.Frame, _ time.Duration) {
			switch queue := w.loop.SwapQueue(); {
			case queue.Waiting == 0 || w.polled < s.from:
			case strings.Contains(queue.Why, "a routine check"):
				checking++
			case strings.Contains(queue.Why, "cover for slow"):
				covering++
			default:
				t.Fatalf("the queue is %v", queue)
			}
		})
		return checking, covering
	}
	checking, covering := count(light)
	simtest.Near(t, "steady work: frames in checks", checking, 50, 25)
	simtest.Equal(t, "steady work: frames that cover", covering, 0)
	checking, covering = count(spikes(20*ms, 700*ms))
	simtest.Near(t, "spikes: frames in checks", checking, 50, 45)
	simtest.Near(t, "spikes: frames that cover", covering, 3450, 150)
}

func TestTheReturnOfASwapIsNotTakenForAShowTime(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.PaceVblank, takt.PaceHost} {
		for depth := 1; depth <= 3; depth++ {
			s := sceneAt(60, depth)
			s.change = func(w *window) { simtest.Must(t, w.loop.SetPacing(pacing)) }
			without := s.play(t, nil)
			got := s.play(t, func(w *window, f takt.Frame, _ time.Duration) {
				at := w.loop.Now()
				if f.Index%50 == 0 { // the thread is held up on its way to the call
					at -= ms
				}
				w.loop.Presented(f.Index, at)
				simtest.Equal(t, "known", w.loop.SwapQueue().Certainty == takt.Known, false)
			})
			simtest.Equal(t, "figures", got, without)
		}
	}
}

func TestAGameThatWaitsForThePresentHasItsShowTimesBelieved(t *testing.T) {
	for depth := 1; depth <= 3; depth++ {
		s := sceneAt(60, depth)
		s.from, s.until = second, 20*second
		check := alwaysReads(t, fmt.Sprint("depth ", depth), "known to be empty")
		s.play(t, func(w *window, f takt.Frame, shown time.Duration) {
			w.sim.Advance(max(shown-w.sim.Now(), 0) + w.upTo(50*us)) // some of these are as fresh as a reading of the clock
			w.loop.Presented(f.Index, shown)
			check(w, f, shown)
		})
	}
}

func TestANilPointerIsNoDisplay(t *testing.T) {
	for _, display := range []takt.Display{(*vblank.Display)(nil), (*vblank.Swaps)(nil), (*vblank.Estimator)(nil)} {
		cfg := takt.Config{Pacing: takt.PaceVblank, LowLatency: true, Clock: clock.NewSim(clock.SimConfig{}), Vblank: takt.VblankConfig{Display: display}}
		_, err := takt.New(cfg)
		simtest.Equal(t, fmt.Sprint("the error ", err), strings.Contains(fmt.Sprint(err), "Vblank.Display is nil"), true)

		cfg.Pacing = takt.PaceHost // which needs none
		loop := simtest.NewLoop(t, cfg)
		simtest.Next(t, loop)
		simtest.Equal(t, "the next poll", loop.NextPoll(), loop.Now())
		simtest.Equal(t, "PaceVblank is refused", loop.SetPacing(takt.PaceVblank) != nil, true)
	}
	simtest.Must(t, (*vblank.Display)(nil).Close())
}
