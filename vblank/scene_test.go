package vblank_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/vblank"
)

// scene is a game in a window, on a simulated display.
type scene struct {
	hz         float64
	depth      int
	sync       simdisplay.Sync
	composited int64
	// sourceHz is the rate of the system's source: 0 for none, and sameMonitor if it follows the window.
	sourceHz float64
	// drift is how far the display's rate wanders in ten seconds, as a share of it.
	drift float64

	work     simdisplay.Work
	swapCost time.Duration // the mean; a swap takes from half to one and a half times that
	noise    time.Duration // the most that a sleep or a waiting swap ends late
	hosted   bool          // a host paces the game, and is held until NextPoll
	reports  bool          // the game calls Presented
	endWork  endWorkPlace

	// change is called before each frame, and may change the display.
	change func(w *window)
	// The figures are of the frames from one time until another.
	from, until time.Duration
	seed        uint64
}

const sameMonitor = -1

// endWorkPlace is where a game calls EndWork.
type endWorkPlace int

const (
	beforeTheSwap endWorkPlace = iota // as it should
	nowhere
	afterTheSwap
	afterTheSwapAndTheWork // the swap is at the top of the frame
)

// poll is how long a host takes from a swap or a hold to the next frame.
const poll = 200 * us

// light is a small game's steady work.
var light = simdisplay.Steady(3*ms, ms)

func sceneAt(hz float64, depth int) scene {
	return scene{hz: hz, depth: depth, sourceHz: sameMonitor, work: light, noise: 100 * us, from: 10 * second, until: 70 * second}
}

func rateOf(hz float64) takt.Rate { return takt.Ratio(int64(hz*1e6), 1e6) }

// window plays a scene.
type window struct {
	scene
	sim     *clock.Sim
	display *simdisplay.Display
	random  *rand.Rand
	loop    *takt.Loop // nil under plain vsync

	driftedAt, polled, shown time.Duration
	frames, refreshes        float64
	presses, lag, lead       float64 // sums over the frames
}

func (s scene) open() *window {
	w := &window{scene: s, random: rand.New(rand.NewPCG(s.seed, 1))}
	w.sim = clock.NewSim(clock.SimConfig{Jitter: s.noise, Seed: s.seed})
	w.display = simdisplay.New(w.sim, rateOf(s.hz), w.upTo(rateOf(s.hz).Interval()))
	w.display.Depth, w.display.Sync, w.display.Composited = s.depth, s.sync, s.composited
	return w
}

func (w *window) upTo(most time.Duration) time.Duration {
	return time.Duration(w.random.Float64() * float64(most))
}

// moveTo puts the window on a monitor whose next refresh comes after so long.
func (w *window) moveTo(hz float64, after time.Duration) {
	w.hz = hz
	w.display.MoveTo(rateOf(hz), w.sim.Now()+after)
}

// frame works, swaps, and returns when the frame will be shown.
func (w *window) frame(index int64) time.Duration {
	polled := w.sim.Now()
	if w.change != nil {
		w.change(w)
	}
	if w.drift != 0 && polled-w.driftedAt > 10*second {
		last, _ := w.display.Refresh(polled)
		w.driftedAt = polled
		w.moveTo(w.hz*(1+w.drift*(2*w.random.Float64()-1)), last.At-polled)
	}
	cpu, gpu := w.work(w.random, polled)
	if w.endWork != afterTheSwapAndTheWork {
		w.sim.Advance(cpu)
	}
	w.endWorkIf(beforeTheSwap)
	w.sim.Advance(w.swapCost/2 + w.upTo(w.swapCost))
	called, lateWake := w.sim.Now(), w.upTo(w.noise)
	shown := w.display.Swap(gpu, func(at time.Duration) {
		if w.reports && w.loop != nil {
			w.sim.At(at+simdisplay.ReportDelay, func() { w.loop.Presented(index, at) })
		}
	})
	if w.sim.Now() > called {
		w.sim.Advance(lateWake)
	}
	w.endWorkIf(afterTheSwap)
	if w.endWork == afterTheSwapAndTheWork {
		w.sim.Advance(cpu)
		w.endWorkIf(afterTheSwapAndTheWork)
	}
	if w.polled >= w.from {
		span := float64(polled - w.polled) // this frame is the first to see each press in it
		w.presses, w.lag = w.presses+span, w.lag+span*(span/2+float64(shown-polled))
		w.frames, w.refreshes = w.frames+1, w.refreshes+(shown-w.shown).Seconds()*w.hz
		w.lead += float64(shown - polled)
	}
	w.polled, w.shown = polled, shown
	return shown
}

func (w *window) endWorkIf(place endWorkPlace) {
	if w.loop != nil && w.endWork == place {
		w.loop.EndWork()
	}
}

// figures are those of a scene. Lag is the mean time from a press until a frame that polled it is shown.
type figures struct {
	lag, lead   time.Duration
	fps, missed float64
}

func (f figures) String() string {
	return fmt.Sprintf("a lag of %v at %.2f frames a second, with %.3f%% missed", f.lag.Round(10*us), f.fps, 100*f.missed)
}

func (w *window) figures() figures {
	return figures{
		lag: time.Duration(w.lag / w.presses), lead: time.Duration(w.lead / w.frames),
		fps: w.frames / time.Duration(w.presses).Seconds(), missed: max(1-w.frames/w.refreshes, 0),
	}
}

func (s scene) plainVsync() figures {
	w := s.open()
	for w.sim.Now() < s.until {
		w.frame(0)
		if s.hosted {
			w.sim.Advance(poll)
		}
	}
	return w.figures()
}

// systemDisplay returns what vblank.Open would give on the scene's system.
func (w *window) systemDisplay() takt.Display {
	switch w.sourceHz {
	case 0:
		return vblank.OpenWith(nil)
	case sameMonitor:
		return vblank.OpenWith(w.display)
	}
	return vblank.OpenWith(simdisplay.New(w.sim, rateOf(w.sourceHz), 0))
}

// play follows the manual's recipe. It calls each, if that is not nil, after every frame's swap.
func (s scene) play(tb testing.TB, each func(w *window, f takt.Frame, shown time.Duration)) figures {
	w := s.open()
	return w.play(tb, takt.Config{LowLatency: true, Vblank: takt.VblankConfig{Display: w.systemDisplay()}}, each)
}

func (w *window) play(tb testing.TB, cfg takt.Config, each func(w *window, f takt.Frame, shown time.Duration)) figures {
	cfg.Pacing, cfg.Clock = takt.PaceVblank, w.sim
	if w.hosted {
		cfg.Pacing = takt.PaceHost
	}
	w.loop = simtest.NewLoop(tb, cfg)
	for w.sim.Now() < w.until {
		f := simtest.Next(tb, w.loop)
		shown := w.frame(f.Index)
		if w.hosted {
			w.sim.Advance(max(w.loop.NextPoll()-w.sim.Now(), 0) + poll)
		}
		if each != nil {
			each(w, f, shown)
		}
	}
	return w.figures()
}
