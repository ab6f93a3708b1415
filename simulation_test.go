package takt_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/xna"
)

var (
	simSeeds = flag.Uint64("seeds", 1000, "how many seeds TestSimulation runs")
	simFirst = flag.Uint64("seed", 0, "the first seed that TestSimulation runs")
)

const framesPerSeed = 150

// TestSimulation throws random configurations, controls and clock faults at the
// loop, and checks the rules of time on every frame.
func TestSimulation(t *testing.T) {
	for seed := *simFirst; seed < *simFirst+*simSeeds; seed++ {
		if w := simulate(t, seed); w.broken != "" {
			t.Fatalf("%s\nconfig %+v\nreplay with: go test -run TestSimulation -seed %d -seeds 1", w.broken, w.cfg, seed)
		}
	}
}

// world is one seed's loop, and an independent account of what it should do.
type world struct {
	*rand.Rand
	cfg    takt.Config
	sim    *clock.Sim
	loop   *takt.Loop
	broken string // the first rule that failed

	previous   takt.Frame
	ledger     takt.Ledger
	epoch      takt.Tick     // the last tick before the present rate
	origin     time.Duration // of the grid
	smoothSum  time.Duration
	dropped    int64
	controlled bool // by anything that moves the grid or the scale
	faulted    bool
}

func pick[T comparable](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(limit) + 1))
}

func (w *world) rate() takt.Rate {
	return pick(w, takt.Hz(60), takt.Hz(60), ntsc, takt.Hz(30), takt.Hz(144), takt.Hz(1000), takt.Hz(1),
		takt.Ratio(w.Int64N(5000)+20, w.Int64N(20)+1), takt.Every(ms+w.upTo(100*ms)))
}

func simulate(t *testing.T, seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1))}
	const tenYears = 10 * 365 * 24 * time.Hour
	w.sim = clock.NewSim(clock.SimConfig{
		Start: pick(w, 0, tenYears, -time.Hour), Seed: seed,
		Jitter: pick(w, 0, 100*us, 2*ms), Resolution: pick(w, 0, 0, 0, 100*us, 15625*us),
	})
	w.configure(tenYears)
	var err error
	if w.loop, err = takt.New(w.cfg); err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	defer func() { w.require(w.loop.Close() == nil, "Close failed") }()

	interval := w.cfg.TickRate.Interval()
	update, draw := w.upTo(pick(w, 0, interval/4, 2*interval)), w.upTo(pick(w, 0, ms, 20*ms))
	w.schedule(framesPerSeed * interval)
	w.origin, w.previous.LastTick = w.sim.Now(), w.cfg.SavedTick.Index
	w.previous.TickRate, w.previous.GameTime = w.cfg.TickRate, w.cfg.TickRate.Duration(w.cfg.SavedTick.Index)
	for frame := range w.loop.Frames(t.Context()) {
		w.sim.Advance(time.Duration(min(frame.TickCount, 100))*update + draw)
		if frame.Index == framesPerSeed || w.broken != "" {
			break
		}
	}
	return w
}

func (w *world) configure(uptime time.Duration) {
	switch w.IntN(10) {
	case 0:
		w.cfg = destiny.Capped()
		w.cfg.Policy = pick(w, takt.OnePerFrame, takt.Queue)
	case 1:
		w.cfg = xna.V2()
		w.cfg.TickRate = w.rate()
	default:
		w.cfg = takt.Config{
			TickRate: w.rate(), FrameRate: pick(w, takt.Rate{}, w.rate()),
			Policy:     pick(w, takt.CatchUp, takt.CatchUp, takt.CatchUp, takt.Queue, takt.OnePerFrame, takt.Variable),
			Pacing:     pick(w, takt.PaceCapped, takt.PaceCapped, takt.PaceVblank, takt.PaceServer, takt.PaceUncapped),
			Wait:       takt.Wait(w.IntN(3)),
			MaxBacklog: pick(w, 0, 0, ms, time.Second, takt.NoBacklogLimit),
			MaxCatchUp: pick(w, 0, 0, 0, 1.25, 4), KeepJitter: w.IntN(4) == 0,
			Unfocused: takt.UnfocusedConfig{Pause: w.IntN(2) == 0},
			Vblank: takt.VblankConfig{
				Display: simdisplay.New(w.sim, pick(w, ntsc, takt.Hz(144)), w.sim.Now()+w.upTo(50*ms)),
				Divisor: w.IntN(3), Offset: w.upTo(8*ms) - 4*ms, LateStart: w.IntN(3) == 0, AutoDivisor: w.IntN(3) == 0,
			},
		}
	}
	w.cfg.SavedTick.Index = pick(w, 0, w.cfg.TickRate.Ticks(uptime))
	w.cfg.Clock, w.cfg.Observers = w.sim, []takt.Observer{w}
}

func (w *world) schedule(span time.Duration) {
	for range w.IntN(4) {
		at, length := w.upTo(span), w.upTo(pick(w, 10*ms, time.Second, 8*time.Hour))
		w.sim.At(at, func() { w.faulted = true })
		[]func(at, length time.Duration){w.sim.Stall, w.sim.Suspend, w.sim.Jump}[w.IntN(3)](at, length*pick[time.Duration](w, 1, 1, -1))
	}
	for range pick(w, 0, 3, 12) {
		w.sim.At(w.upTo(span), func() {
			w.controlled = true
			w.require(w.control() == nil, "a valid control was refused")
		})
	}
}

func (w *world) control() error {
	switch w.IntN(12) {
	case 0:
		w.loop.Pause()
	case 1, 2, 3:
		w.loop.Resume()
	case 4:
		return w.loop.Step(1 + w.IntN(5))
	case 5:
		return w.loop.Sprint(w.IntN(20))
	case 6:
		return w.loop.SetScale(pick(w, 0, 0.5, 1, 1, 50, w.Float64()*3))
	case 7:
		return w.loop.RampScale("ramp", w.Float64()*2, w.upTo(time.Second))
	case 8:
		return w.loop.SetTickRate(w.rate())
	case 9:
		return w.loop.SetFrameRate(w.rate())
	case 10:
		w.loop.Reset()
	default:
		w.loop.SetFocused(w.IntN(2) == 0)
	}
	return nil
}

func (w *world) require(holds bool, rule string) {
	if !holds && w.broken == "" {
		w.broken = rule
	}
}

func (w *world) Observe(f takt.Frame, timing takt.Timing) {
	if w.broken != "" {
		return
	}
	ledger := w.loop.Ledger()
	w.checkTicks(f)
	w.checkClocks(f, timing)
	w.checkLedger(f, ledger)
	w.checkBacklog(f)
	if w.broken != "" {
		w.broken += fmt.Sprintf("\nbefore %+v\n%+v\nafter %+v\n%+v\n%+v", w.previous, w.ledger, f, ledger, timing)
	}
	w.previous, w.ledger = f, ledger
}

func (w *world) checkTicks(f takt.Frame) {
	p := w.previous
	if f.TickRate != p.TickRate {
		w.epoch = takt.Tick{Index: p.LastTick, Time: p.GameTime}
	}
	w.require(f.Index == p.Index+1 && f.LastTick == p.LastTick+int64(f.TickCount), "frames and ticks count up by one")
	w.require(f.Alpha >= 0 && f.Alpha < 1, "alpha is in [0, 1)")
	w.require(f.TickCount > 0 || f.Alpha >= p.Alpha, "ticks + alpha never goes back")
	w.require(!f.Paused || f.Forced || f.TickCount == 0 && f.Alpha == p.Alpha && f.DroppedTicks == 0, "a pause holds still")
	w.require(f.TickCount <= 1 || w.cfg.Policy == takt.CatchUp || w.cfg.Policy == takt.OnePerFrame && f.Scale > 1, "one tick a frame")
	if w.cfg.Policy == takt.Variable {
		w.require(f.GameTime-p.GameTime == f.GameDelta || f.Forced, "variable steps sum to game time")
		return
	}
	w.require(f.GameTime == w.epoch.Time+f.TickRate.Duration(f.LastTick-w.epoch.Index), "game time is computed from the index")
	for tick := range f.Ticks() {
		w.require(tick.Index == p.LastTick+1 && tick.Delta == f.TickRate.Interval(), "every tick of a rate has the same delta")
		w.require(!w.cfg.KeepJitter || f.Due(tick) <= f.Stamp, "with jitter kept, no tick is early")
		break
	}
}

func (w *world) checkClocks(f takt.Frame, timing takt.Timing) {
	w.smoothSum += f.SmoothDelta
	w.require(f.Delta >= 0 && f.SmoothDelta >= 0 && f.UITime == w.previous.UITime+f.Delta, "the UI clock loses nothing")
	w.require((w.smoothSum-f.UITime).Abs() <= 250*ms, "smoothed deltas sum to real time")
	w.require(w.faulted || f.UITime == f.Stamp-w.origin, "deltas sum to real time")
	w.require(w.faulted || timing.Start >= timing.Deadline-13*us, "no frame starts early")
	w.require(timing.Spin == 0 || quirk.Of(&w.cfg.Quirks).Destiny || w.cfg.Wait != takt.WaitEco && w.cfg.Pacing != takt.PaceServer, "eco and server never spin")

	onGrid := w.cfg.Pacing == takt.PaceCapped && w.cfg.Policy != takt.Queue && w.cfg.MaxCatchUp == 0
	if since := timing.Deadline - w.origin; onGrid && !quirk.Of(&w.cfg.Quirks).Destiny && !w.controlled && !w.faulted {
		w.require(f.FrameRate.Duration(f.FrameRate.Ticks(since)) == since, "deadlines lie on a grid")
	}
}

func (w *world) checkLedger(f takt.Frame, l takt.Ledger) {
	w.dropped += f.DroppedTicks
	w.require(l.Simulated+l.Owed+l.Dropped+l.Paused+l.Adjusted == l.Elapsed && f.UITime == l.Elapsed, "the ledger balances")
	w.require(l.DroppedTicks == w.dropped && (l.Dropped > w.ledger.Dropped) == (f.DroppedTicks > 0), "what is dropped is reported")
	if w.cfg.Policy == takt.OnePerFrame {
		return
	}
	w.require(w.controlled || l.Adjusted == 0 && l.Paused == 0, "no time vanishes")
	if !f.Paused && !f.Forced && !f.Reset && f.TickRate == w.previous.TickRate {
		scaledAway := float64(f.Delta) * (1 - f.Scale)
		w.require(math.Abs(float64(l.Adjusted-w.ledger.Adjusted)-scaledAway) <= 3, "only the scale adjusts time")
	}
	if w.cfg.Policy == takt.CatchUp && w.cfg.MaxCatchUp == 0 {
		num, den := f.TickRate.Ratio()
		owed := l.Owed.Seconds() * float64(num) / float64(den)
		w.require(f.OwedTicks == 0 && math.Abs(owed-f.Alpha) <= 0.5, "ticks + alpha stays within half a tick of the ledger")
	}
}

func (w *world) checkBacklog(f takt.Frame) {
	if quirk.Of(&w.cfg.Quirks).Destiny {
		w.require(f.OwedTicks <= 10, "Destiny's queue holds at most 10")
		return
	}
	if w.cfg.MaxBacklog == takt.NoBacklogLimit {
		w.require(f.DroppedTicks == 0, "with no limit, nothing is dropped")
		return
	}
	if w.cfg.Policy != takt.CatchUp || f.Paused || f.Forced || f.Scale == 0 {
		return
	}
	limit := max(w.cfg.MaxBacklog, f.TickRate.Interval(), f.FrameRate.Interval())
	if w.cfg.MaxBacklog == 0 {
		limit = max(limit, 250*ms)
	}
	ticks := func(d time.Duration) float64 { return d.Seconds() * f.Scale * f.TickRate.Hz() }
	held := float64(int64(f.TickCount) + f.OwedTicks)
	w.require(f.Index == 1 || held <= ticks(max(limit, w.previous.FrameRate.Interval()))+1.001, "the backlog is bounded in real time")
	w.require(f.DroppedTicks == 0 || held >= ticks(limit)-0.001, "nothing is dropped within the limit")
}
