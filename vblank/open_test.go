package vblank_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
	"github.com/takt/takt/vblank"
)

var (
	displays  = flag.Uint64("seeds", 2, "how many displays TestNoHarmOnRandomDisplays draws, for an hour each")
	firstSeed = flag.Uint64("seed", 0, "the first of them")
)

// least returns the lag of a loop that knew how long each frame would take.
func (s scene) least(work time.Duration) time.Duration { return rateOf(s.hz).Interval()/2 + work }

func expect(t *testing.T, what string, got figures, mostLag time.Duration, mostMissed float64) {
	t.Helper()
	if got.lag > mostLag || got.missed > mostMissed {
		t.Errorf("%s: %v; want at most %v and %.2f%%", what, got, mostLag, 100*mostMissed)
	}
}

// spikes adds a length to one frame at each multiple of every.
func spikes(length, every time.Duration) simdisplay.Work {
	var last time.Duration
	return func(random *rand.Rand, at time.Duration) (cpu, gpu time.Duration) {
		cpu, gpu = light(random, at)
		if at/every != last/every {
			cpu += length
		}
		last = at
		return cpu, gpu
	}
}

func TestTheQueueIsEmptiedWithNoShowTimes(t *testing.T) {
	for i, hz := range []float64{50, 59.94, 75, 120, 144} {
		for depth := 1; depth <= 4; depth++ {
			s := sceneAt(hz, depth)
			s.sourceHz, s.seed = []float64{sameMonitor, 0, 60}[(i+depth)%3], uint64(i+depth)
			got, what := s.play(t, nil), fmt.Sprintf("%v Hz, depth %d, source %v", hz, depth, s.sourceHz)
			expect(t, what, got, s.least(4*ms)+2500*us, 0.0005)
			simtest.Near(t, what+": frames a second", got.fps, hz, 0.05)
		}
	}
}

func TestAHostThatIsHeldGainsAsMuch(t *testing.T) {
	for i, hz := range []float64{50, 60, 144} {
		for depth := 1; depth <= 3; depth++ {
			s := sceneAt(hz, depth)
			s.hosted, s.seed = true, uint64(i+depth)
			what := fmt.Sprintf("%v Hz, depth %d", hz, depth)
			got := s.play(t, func(w *window, f takt.Frame, _ time.Duration) {
				if w.polled > s.from {
					simtest.Equal(t, what+": the host's rate", f.FrameRate, rateOf(hz))
					simtest.Equal(t, what+": the reading", w.loop.SwapQueue().Certainty, takt.Believed)
				}
			})
			expect(t, what, got, s.least(4*ms)+2500*us, 0.0005)
		}
	}
}

func TestAHostWhoseSwapsNeverWaitIsNotHeldBack(t *testing.T) {
	s := sceneAt(144, 3)
	s.hosted, s.sourceHz, s.work = true, 60, simdisplay.Steady(9*ms, ms)
	simtest.Near(t, "frames a second", s.play(t, nil).fps, 1000/9.2, 0.5)
}

// A check starts frames early. The player must see nothing of that, nor may an observer call it trouble.
func TestChecksLeaveMotionEven(t *testing.T) {
	for i := range 4 {
		hz, hosted := []float64{60, 144}[i%2], i >= 2
		monitor, err := stats.New(stats.Config{IgnoreGC: true})
		simtest.Must(t, err)
		s := sceneAt(hz, 3)
		s.noise, s.from, s.hosted = 0, 20*second, hosted
		var before simdisplay.Picture
		early := 0
		s.play(t, func(w *window, f takt.Frame, shown time.Duration) {
			picture := simdisplay.PictureOf(&f, w.polled, shown)
			if w.polled > s.from {
				simtest.Near(t, "the step of the picture", picture.Drawn-before.Drawn, shown-before.Shown, 50*us)
				simtest.Equal(t, "a stamp in the future", f.Stamp > w.polled, false)
				simtest.Equal(t, "running slowly", f.RunningSlowly, false)
				simtest.Near(t, "game time off real time", w.loop.Ledger().Adjusted, 0, 4*rateOf(hz).Interval())
				onScreen, _ := f.OnScreen()
				simtest.Near(t, "on screen", onScreen, shown, 200*us)
				if shown-w.polled > rateOf(hz).Interval() {
					early++
				}
			} else if before.Polled <= s.from-second && w.polled > s.from-second {
				w.loop.AddObserver(monitor)
			}
			before = picture
		})
		simtest.Near(t, "frames that started early", early, 45, 20)
		simtest.Equal(t, "late frames", monitor.Total().Late, 0)
	}
}

func TestTheQueueIsEmptiedAgainAfterASpike(t *testing.T) {
	for _, every := range []time.Duration{5 * second, 30 * second} {
		s := sceneAt(60, 3)
		s.work, s.until = spikes(second/120, every), 130*second
		mostLag := map[bool]time.Duration{true: 22 * ms, false: 15 * ms}[every < 10*second]
		expect(t, fmt.Sprint("every ", every), s.play(t, nil), mostLag, 0.001)
	}
}

func TestTimeOnTheGPUIsFoundThoughItCannotBeSeen(t *testing.T) {
	for depth := 1; depth <= 3; depth++ {
		for _, gpu := range []time.Duration{2 * ms, 5 * ms, 8 * ms} {
			s := sceneAt(60, depth)
			s.work, s.until = simdisplay.Steady(3*ms, gpu), 5*time.Minute
			expect(t, fmt.Sprint(gpu, " at depth ", depth), s.play(t, nil), s.least(3*ms+gpu*11/10)+3*ms, 0.002)
		}
	}
}

func TestFramesWaitWhileTooManyWouldMissAndThenStopWaiting(t *testing.T) {
	s, often := sceneAt(60, 3), spikes(20*ms, 700*ms)
	s.work = func(random *rand.Rand, at time.Duration) (cpu, gpu time.Duration) {
		if at < time.Minute {
			return often(random, at)
		}
		return light(random, at)
	}
	waiting := func(want int) func(*window, takt.Frame, time.Duration) {
		return func(w *window, _ takt.Frame, _ time.Duration) {
			if w.sim.Now() >= w.until {
				simtest.Equal(t, "frames that wait", w.loop.SwapQueue().Waiting, want)
			}
		}
	}
	s.until = time.Minute - 150*ms
	expect(t, "in the spell", s.play(t, waiting(1)), 40*ms, 0.001)
	s.from, s.until = 110*second, 130*second
	expect(t, "after it", s.play(t, waiting(0)), 15*ms, 0.0001)
}

func TestTheLeadForgetsTwoLongFramesWithinTenSeconds(t *testing.T) {
	for _, apart := range []time.Duration{100 * ms, 2 * second, 4 * second, 7 * second} {
		for _, reports := range []bool{false, true} {
			s, long := sceneAt(60, 3), []time.Duration{40 * second, 40*second + apart}
			s.work = func(random *rand.Rand, at time.Duration) (cpu, gpu time.Duration) {
				if cpu, gpu = light(random, at); len(long) > 0 && at >= long[0] {
					cpu, long = 14*ms, long[1:]
				}
				return cpu, gpu
			}
			s.reports, s.from, s.until = reports, 50*second+apart, 60*second+apart
			simtest.Near(t, fmt.Sprint("the lead, ", apart, " apart"), s.play(t, nil).lead, 5*ms, 1500*us)
		}
	}
}

func TestTheWindowIsFollowedToAnotherMonitor(t *testing.T) {
	for _, move := range [][2]float64{{60, 144}, {60, 120}, {120, 60}, {60, 50}, {60, 59.94}, {60, 60}} {
		for depth := 1; depth <= 3; depth++ {
			for _, reports := range []bool{false, true} {
				s, moved := sceneAt(move[0], depth), false
				s.sourceHz, s.reports, s.from = move[0], reports, 45*second
				s.change = func(w *window) {
					if now := w.sim.Now(); now > 25*second && !moved {
						// From 60 to 120 Hz the old refreshes are all still there, so nothing seems amiss.
						moved = true
						w.moveTo(move[1], w.display.RefreshAfter(now)-now+map[bool]time.Duration{true: 6 * ms}[move[0] == move[1]])
					}
				}
				got, what := s.play(t, nil), fmt.Sprint(move, " at depth ", depth, ", reports ", reports)
				expect(t, what, got, sceneAt(move[1], depth).least(4*ms)+3*ms, 0.002)
				simtest.Near(t, what+": frames a second", got.fps, move[1], 0.15)
			}
		}
	}
}

// Between checks, only a source can follow a display whose rate wanders.
func TestASourceThatAgreesCarriesTheGridBetweenChecks(t *testing.T) {
	s := sceneAt(60, 3)
	s.drift, s.until = 200e-6, 10*time.Minute
	s.change = func(w *window) {
		if w.sim.Now() < 30*second {
			w.driftedAt = w.sim.Now()
		}
	}
	with := s.play(t, nil)
	expect(t, "with a source", with, 15500*us, 0.0001)
	if s.sourceHz = 0; s.play(t, nil).lag < with.lag+ms {
		t.Error("the drift is too small to need a source")
	}
}

// wobbly is a source whose estimate wanders, as a noisy X server's does.
type wobbly struct{ takt.Display }

func (w wobbly) Refresh(now time.Duration) (takt.Refresh, bool) {
	refresh, ok := w.Display.Refresh(now)
	if sign := []time.Duration{0, 1, 0, -1}[now/(1700*ms)%4]; ok {
		refresh.At, refresh.Period = refresh.At+sign*400*us, refresh.Period+sign*refresh.Period/200
	}
	return refresh, ok
}

func TestANoisySourceDoesNotDisturbTheGrid(t *testing.T) {
	w := sceneAt(60, 3).open()
	got := w.play(t, takt.Config{LowLatency: true, Vblank: takt.VblankConfig{Display: vblank.OpenWith(wobbly{w.display})}}, nil)
	expect(t, "with a noisy source", got, 14500*us, 0.0001)
}

// reportedAt returns the display of a game that tells it the rate, as a window library gives that.
func reportedAt(hz float64) takt.Config {
	swaps := new(vblank.Swaps)
	swaps.SetReportedRate(hz)
	return takt.Config{LowLatency: true, Vblank: takt.VblankConfig{Display: swaps}}
}

func TestShowTimesThatEchoTheLoopDoNotSteerIt(t *testing.T) {
	for _, sync := range []simdisplay.Sync{simdisplay.NoVsync, simdisplay.VariableRefresh} {
		for _, gpu := range []time.Duration{200 * us, ms, 1300 * us, 2500 * us} {
			for name, change := range map[string]func(*takt.Config){
				"the recipe":       func(*takt.Config) {},
				"no late start":    func(c *takt.Config) { c.LowLatency = false },
				"a tick per frame": func(c *takt.Config) { c.Policy = takt.OnePerFrame },
			} {
				s, cfg := sceneAt(60, 2), reportedAt(60)
				s.sync, s.reports, s.work = sync, true, simdisplay.Steady(3*ms, gpu)
				change(&cfg)
				within := 0.7
				if cfg.Policy == takt.OnePerFrame && sync == simdisplay.VariableRefresh { // with no search, the grid wanders a little
					within = 3
				}
				simtest.Near(t, fmt.Sprint(name, ": frames a second with sync ", sync, " and ", gpu), s.open().play(t, cfg, nil).fps, 60, within)
			}
		}
	}
}

func TestASlowSwapDoesNotPassForVsync(t *testing.T) {
	for seed, cost := range []time.Duration{0, ms, 2 * ms, 4 * ms, 8 * ms} {
		s := sceneAt(60, 2)
		s.sync, s.swapCost, s.sourceHz, s.seed = simdisplay.NoVsync, cost, []float64{0, sameMonitor}[seed%2], uint64(seed)
		s.until = 10 * time.Minute
		simtest.Near(t, fmt.Sprint("frames a second with swaps of ", cost), s.play(t, nil).fps, 60, 0.7)
	}
}

func TestAStaleReportedRateDoesNotKeepTheQueueFull(t *testing.T) {
	s := sceneAt(120, 3)
	s.reports, s.from = true, 25*second
	s.change = func(w *window) {
		if now := w.sim.Now(); now > 20*second && w.hz != 60 {
			w.moveTo(60, w.display.RefreshAfter(now)-now)
		}
	}
	simtest.Near(t, "lead", s.open().play(t, reportedAt(120), nil).lead, 5*ms, 1500*us)
}

func TestTheReadingSaysWhatIsKnownAndWhy(t *testing.T) {
	for want, change := range map[string]func(*scene){
		"believed to be empty: the swaps agree with the count of frames":                      func(*scene) {},
		"known to be empty: the game reports its show times":                                  func(s *scene) { s.reports = true },
		"known to hold 1: the game reports its show times":                                    func(s *scene) { s.reports, s.work = true, spikes(20*ms, 700*ms) },
		"unknown: the loop is still finding the refreshes":                                    func(s *scene) { s.until = 200 * ms },
		"unknown: no swap waits for the screen, as when vsync is off or the window is hidden": func(s *scene) { s.sync = simdisplay.NoVsync },
		"unknown: frames take longer than a refresh": func(s *scene) {
			s.work = func(_ *rand.Rand, at time.Duration) (cpu, gpu time.Duration) { return 3*ms + at/(20*second)*17*ms, ms }
		},
		"unknown: the window has lost the focus": func(s *scene) {
			s.change = func(w *window) { w.loop.SetFocused(w.sim.Now() < 20*second) }
		},
	} {
		s := sceneAt(60, 3)
		s.from, s.until = 0, 22*second
		change(&s)
		s.play(t, func(w *window, f takt.Frame, _ time.Duration) {
			if queue := w.loop.SwapQueue(); w.sim.Now() >= w.until {
				simtest.Equal(t, "the reading", queue.String(), want)
				_, onScreen := f.OnScreen()
				simtest.Equal(t, want+": the frame says when it is shown", onScreen, queue.Certainty != takt.Unknown)
			}
		})
	}
}

func TestAFrameOnTheGridAllocatesNothing(t *testing.T) {
	w := sceneAt(60, 3).open()
	loop := simtest.NewLoop(t, takt.Config{Pacing: takt.PaceVblank, LowLatency: true, Clock: w.sim, Vblank: takt.VblankConfig{Display: w.systemDisplay()}})
	w.loop = loop
	simtest.Equal(t, "allocations", testing.AllocsPerRun(3, func() {
		for range 1000 {
			w.frame(simtest.Next(t, loop).Index)
		}
	}), 0)
}

// randomScene draws a display, a game and some trouble.
func randomScene(seed uint64) (s scene, description string) {
	random := rand.New(rand.NewPCG(seed, 2))
	pick := func(from ...float64) float64 { return from[random.IntN(len(from))] }
	rates := []float64{50, 59.94, 60, 75, 90, 120, 144, 165}
	s = sceneAt(pick(rates...), 1+random.IntN(3))
	s.seed, s.until, s.sourceHz = seed, time.Hour, pick(0, sameMonitor, pick(rates...))
	s.drift, s.reports, s.composited = pick(0, 2e-6, 20e-6), random.IntN(4) == 0, int64(pick(0, 0, 1, 2))
	s.sync = simdisplay.Sync(pick(0, 0, 0, 0, 0, float64(simdisplay.VariableRefresh)))
	period := rateOf(s.hz).Interval()
	part := func(from ...float64) time.Duration { return time.Duration(pick(from...) * float64(period)) }
	s.noise, s.swapCost = time.Duration(pick(20, 100, 300))*us, part(0, 0, 0.01, 0.1)

	// A game is light in its menu, for the first seconds.
	cpu, gpu := part(0.1, 0.2, 0.2, 0.5, 0.8, 1.3), part(0.05, 0.05, 0.3, 0.6, 1.2)
	load := []func(cpu, gpu time.Duration) simdisplay.Work{simdisplay.Steady, simdisplay.Spiky, simdisplay.Scenes}[random.IntN(3)](cpu, gpu)
	stall, stallsEvery := part(0.5, 1, 3), pick(0, 0, 10, 100, 1000) // as other processes cause
	s.work = func(random *rand.Rand, at time.Duration) (cpu, gpu time.Duration) {
		if at < 2*second {
			return period / 8, period / 16
		}
		if cpu, gpu = load(random, at); stallsEvery > 0 && random.Float64()*stallsEvery < 1 {
			cpu += time.Duration(random.Float64() * float64(stall))
		}
		return cpu, gpu
	}
	s.hosted = !s.reports && random.IntN(3) == 0
	hides, sync := random.IntN(4) == 0, s.sync
	s.change = func(w *window) {
		now := w.sim.Now()
		hidden := hides && now/(5*second)%60 == 59
		if hidden {
			w.display.Sync, w.from = simdisplay.NoVsync, now+100*ms // nothing that is hidden counts
		} else {
			w.display.Sync = sync
		}
	}
	return s, fmt.Sprintf("%+v\ncpu %v, gpu %v, a stall of up to %v in %v frames, hides %v", s, cpu, gpu, stall, stallsEvery, hides)
}

func TestNoHarmOnRandomDisplays(t *testing.T) {
	count := *displays
	if testing.Short() {
		count = 1
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		s, description := randomScene(seed)
		got, plain := s.play(t, nil), s.plainVsync()
		if got.lag > plain.lag+plain.lag/100 || got.fps < plain.fps-0.005*s.hz || got.missed > plain.missed+0.005 {
			t.Errorf("seed %d: %v; plain vsync has %v\n%s", seed, got, plain, description)
		}
	}
}

// A swap that costs time can look like one that waited, if it happens to end on a refresh. The loop then checked its queue without end.
func TestChecksStayRareWhateverTheWorkAndTheSwapCost(t *testing.T) {
	for seed := range simtest.Seeds(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), sceneAt(60, 3)
		work := time.Duration(random.IntN(2)) * time.Duration(random.IntN(6000)) * us
		s.work, s.swapCost = simdisplay.Steady(10*us+work, ms/2), time.Duration(1200+random.IntN(800))*us
		s.seed, s.hosted, s.until = seed, seed%2 == 0, 10*second
		var frames, checking int
		s.play(t, func(w *window, _ takt.Frame, _ time.Duration) {
			if frames++; strings.Contains(w.loop.SwapQueue().Why, "routine check") {
				checking++
			}
		})
		if checking > frames/6 {
			t.Errorf("seed %d, with work of %v and swaps of %v: %d of %d frames were in a check", seed, work, s.swapCost, checking, frames)
		}
	}
}
