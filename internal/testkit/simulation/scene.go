package simulation

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/xna"
)

// scene is all that a seed fixes before its first frame.
type scene struct {
	cfg      takt.Config
	forceOne *atomic.Bool // nil unless the preset is Destiny's
	faults   clock.SimConfig
	display  takt.Rate
	game     game
	watched  bool // observers come and go
}

type game struct {
	// A healthy game has no clock fault, and can keep up.
	healthy      bool
	update, draw time.Duration
	uneven       bool // draw is only the most that one takes
	controlEvery int  // frames, on average; zero for never

	awaitsRefresh bool // under PaceHost; otherwise its window is hidden
	hostNoise     time.Duration

	queueDepth int  // of its swaps under PaceVblank, which are all that its display has to go by; zero for a perfect display and no swap
	reports    bool // it calls Presented, truly if it is healthy
}

const tenYears = 10 * 365 * 24 * time.Hour

var ntsc = takt.Ratio(60000, 1001)

func (w *world) rate() takt.Rate {
	return pick(w, takt.Hz(60), takt.Hz(60), ntsc, takt.Hz(30), takt.Hz(90), takt.Hz(144), takt.Hz(1000), takt.Hz(1),
		takt.Ratio(w.Int64N(5000)+20, w.Int64N(20)+1), takt.Every(ms+w.upTo(100*ms)))
}

func (w *world) drawScene(seed uint64) {
	w.drawConfig()
	w.display, w.watched = pick(w, takt.Hz(60), ntsc, takt.Hz(144)), w.oneIn(3)
	w.faults = clock.SimConfig{
		Start: pick(w, 0, tenYears, -time.Hour), Seed: seed,
		Jitter: pick(w, 0, 100*us, 2*ms), Resolution: pick(w, 0, 0, 0, 100*us, 15625*us),
	}
	tick := w.tickRate().Interval()
	w.game = game{
		healthy: w.oneIn(2), update: w.upTo(pick(w, 0, tick/4, 2*tick)), draw: w.upTo(pick(w, 0, ms, 40*ms)), uneven: w.oneIn(2),
		controlEvery: pick(w, 0, 0, 4, 20), awaitsRefresh: !w.oneIn(4), hostNoise: pick(w, 0, 0, ms),
		queueDepth: pick(w, 0, 0, 1, 2, 3), reports: w.oneIn(3),
	}
	if w.game.healthy {
		w.makeHealthy(tick)
	}
}

// makeHealthy lightens the game until it can keep up under its config.
func (w *world) makeHealthy(tick time.Duration) {
	g := &w.game
	g.update = min(pick(w, 0, w.upTo(tick/2)), 10*ms)
	if w.cfg.MinFrameRate != (takt.Rate{}) {
		g.draw = min(g.draw, ms)
	}
	if w.cfg.Policy == takt.Queue { // it draws once a tick, and ticks may come every few microseconds
		g.draw, g.awaitsRefresh, g.queueDepth = 0, false, 0
	}
	if w.hasNoBacklog() {
		g.update, g.draw, g.queueDepth, w.faults.Jitter, w.faults.Resolution = 0, 0, 0, 0, 0
	}
}

// hasNoBacklog reports whether the limit is only a tick or a frame, so that any delay drops ticks.
func (s *scene) hasNoBacklog() bool { return s.cfg.MaxBacklog == ms }

// hasCoarseClock reports whether the clock's steps are too long to measure work by.
func (s *scene) hasCoarseClock() bool { return s.faults.Resolution > ms }

func (s *scene) isDestiny() bool { return s.cfg.Quirks.Destiny }

func (s *scene) tickRate() takt.Rate {
	if s.isDestiny() {
		return cmp.Or(s.cfg.FrameRate, s.cfg.TickRate)
	}
	return cmp.Or(s.cfg.TickRate, takt.Hz(60))
}

// drawConfig starts from a preset or from nothing, and changes any mix of fields.
func (w *world) drawConfig() {
	c, changeOneIn := &w.cfg, 4
	switch w.IntN(10) {
	case 0:
		*c = destiny.Capped()
		w.forceOne = destiny.ForceOneTick(c)
	case 1:
		*c = []takt.Config{xna.V1(), xna.V2(), xna.Profile()}[w.IntN(3)]
	default:
		changeOneIn = 1
	}
	for _, change := range []func(){
		func() { c.TickRate = w.rate() },
		func() { c.FrameRate = pick(w, takt.Rate{}, w.rate()) },
		func() {
			c.Policy = pick(w, takt.CatchUp, takt.CatchUp, takt.CatchUp, takt.Queue, takt.OnePerFrame, takt.Variable)
		},
		func() {
			c.Pacing = pick(w, takt.PaceCapped, takt.PaceHost, takt.Pacing(w.IntN(5)), takt.Pacing(w.IntN(5)))
		},
		func() { c.Wait = takt.Wait(w.IntN(3)) },
		func() { c.MaxBacklog = pick(w, 0, 0, ms, time.Second, takt.NoBacklogLimit) },
		func() { c.MaxCatchUp = pick(w, 0, 0, 0, 1.25, 4) },
		func() { c.MinFrameRate = pick(w, takt.Rate{}, takt.Rate{}, takt.Hz(30), takt.Hz(10)) },
		func() { c.KeepJitter = w.oneIn(4) },
		func() { c.LowLatency = w.oneIn(3) },
		func() {
			c.Unfocused = takt.UnfocusedConfig{FrameRate: pick(w, takt.Rate{}, takt.Hz(1)), Pause: w.oneIn(2)}
		},
		func() {
			c.Vblank = takt.VblankConfig{
				Divisor: pick(w, 0, 1, 2, 16), Offset: w.upTo(8*ms) - 4*ms, AutoDivisor: w.oneIn(3),
				VariableRefresh: pick(w, takt.Rate{}, takt.Rate{}, takt.Rate{}, takt.Hz(165)),
			}
		},
	} {
		if w.oneIn(changeOneIn) {
			change()
		}
	}
	c.SavedTick = pick(w, takt.Tick{}, takt.Tick{Index: w.tickRate().Ticks(tenYears)}, takt.Tick{Index: 7, Time: time.Hour})
	w.checkRefusal()
}

// checkRefusal expects the one pair that does not work to be refused by name, and then parts it.
func (w *world) checkRefusal() {
	c := &w.cfg
	if c.MinFrameRate == (takt.Rate{}) || c.Policy == takt.CatchUp && c.MaxCatchUp == 0 {
		return
	}
	_, err := takt.NewStepper(*c)
	for _, name := range []string{"MinFrameRate", "Policy", "MaxCatchUp"} {
		w.require(strings.Contains(fmt.Sprint(err), name), "a pair that does not work is refused by name")
	}
	c.MinFrameRate = takt.Rate{}
}
