package takt_test

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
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
	hosted     bool // at any time
	repaced    bool
	wasFrozen  bool // and has not ticked since
	wasLimited bool // and the held tick may not have been released yet

	// A healthy game has no clock fault and little work, so it can keep up.
	healthy bool
	asked   asked
	// shadow gets the loop's controls and stamps, because only a Stepper has NextTick.
	shadow   *takt.Stepper
	shadowed takt.Frame // its latest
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
	w.healthy = w.IntN(2) == 0
	faults := clock.SimConfig{
		Start: pick(w, 0, tenYears, -time.Hour), Seed: seed,
		Jitter: pick(w, 0, 100*us, 2*ms), Resolution: pick(w, 0, 0, 0, 100*us, 15625*us),
	}
	w.configure(tenYears)
	// With no backlog a late wake is a stall, and a limited Queue runs one tick a wake.
	if w.healthy && (w.cfg.MaxBacklog == ms || w.cfg.Policy == takt.Queue && w.cfg.MaxCatchUp != 0) {
		faults.Jitter, faults.Resolution = 0, 0
	}
	w.sim = clock.NewSim(faults)
	w.cfg.Clock, w.cfg.Observers = w.sim, []takt.Observer{w}
	w.cfg.Vblank.Display = simdisplay.New(w.sim, pick(w, ntsc, takt.Hz(144)), w.sim.Now()+w.upTo(50*ms))
	var err error
	w.loop, err = takt.New(w.cfg)
	simtest.Must(t, err)
	defer func() { w.require(w.loop.Close() == nil, "Close failed") }()
	w.shadow, err = takt.NewStepper(w.cfg)
	simtest.Must(t, err)

	w.origin = w.sim.Now()
	w.previous = w.shadow.Advance(w.origin)
	w.shadowed = w.previous
	w.asked = asked{tickRate: w.cfg.TickRate, scale: 1, ramp: 1, limit: math.MaxInt64, loosest: math.MaxInt64, since: w.origin}
	w.schedule(framesPerSeed * w.previous.FrameRate.Interval())
	w.play(t.Context())
	return w
}

func (w *world) play(ctx context.Context) {
	interval := w.cfg.TickRate.Interval()
	update, draw := w.upTo(pick(w, 0, interval/4, 2*interval)), pick(w, 0, ms, 40*ms)
	if w.healthy {
		// Queue draws once a tick, and ticks may come every few microseconds.
		update = 0
		if w.cfg.Policy == takt.Queue || w.cfg.MaxBacklog == ms {
			draw = 0
		}
	}
	steady, controlEvery := w.upTo(draw), pick(w, 0, 0, 4, 20)
	uneven := w.IntN(2) == 0
	body := func(frame takt.Frame) bool {
		w.checkBurst(frame)
		w.followWithShadow(frame)
		if controlEvery > 0 && w.IntN(controlEvery) == 0 {
			w.controlSoon(frame.FrameRate.Interval())
		}
		w.sim.Advance(time.Duration(min(frame.TickCount, 100)) * update)
		if uneven {
			steady = w.upTo(draw)
		}
		w.sim.Advance(steady)
		return frame.Index < framesPerSeed && w.broken == ""
	}
	if w.IntN(2) == 0 {
		w.loop.Frames(ctx)(body)
		return
	}
	for more := true; more; {
		frame, err := w.loop.Next(ctx)
		w.require(err == nil, "Next failed")
		more = body(frame)
	}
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
			Pacing:     pick(w, takt.PaceCapped, takt.PaceCapped, takt.PaceVblank, takt.PaceServer, takt.PaceUncapped, takt.PaceHost, takt.PaceHost),
			Wait:       takt.Wait(w.IntN(3)),
			MaxBacklog: pick(w, 0, 0, ms, time.Second, takt.NoBacklogLimit),
			MaxCatchUp: pick(w, 0, 0, 0, 1.25, 4), KeepJitter: w.IntN(4) == 0,
			Unfocused: takt.UnfocusedConfig{FrameRate: pick(w, takt.Rate{}, takt.Hz(1)), Pause: w.IntN(2) == 0},
			Vblank: takt.VblankConfig{
				Divisor: pick(w, 0, 1, 2, 16), Offset: w.upTo(8*ms) - 4*ms, LateStart: w.IntN(3) == 0, AutoDivisor: w.IntN(3) == 0,
			},
		}
	}
	w.hosted = w.cfg.Pacing == takt.PaceHost
	w.cfg.SavedTick.Index = pick(w, 0, w.cfg.TickRate.Ticks(uptime))
}

func (w *world) schedule(span time.Duration) {
	for n := w.IntN(4); n > 0 && !w.healthy; n-- {
		at, length := w.upTo(span), w.upTo(pick(w, 10*ms, time.Second, 8*time.Hour))
		w.sim.At(at, func() { w.faulted = true })
		[]func(at, length time.Duration){w.sim.Stall, w.sim.Suspend, w.sim.Jump}[w.IntN(3)](at, length*pick[time.Duration](w, 1, 1, -1))
	}
	for range pick(w, 0, 3, 12) {
		w.sim.At(w.upTo(span), w.control)
	}
}

// controlSoon fires a control before the next frame, and often more before the one after.
func (w *world) controlSoon(interval time.Duration) {
	at := w.sim.Now() - w.origin
	for more := true; more; more = w.IntN(2) == 0 {
		at += w.upTo(pick(w, 0, interval, time.Second))
		w.sim.At(at, w.control)
	}
}

// controllable is the controls that a Loop and a Stepper share.
type controllable interface {
	Pause()
	Resume()
	Reset()
	Step(int) error
	Sprint(int) error
	RampScale(string, float64, time.Duration) error
	SetTickRate(takt.Rate) error
	SetFrameRate(takt.Rate) error
	ClearFrameRate()
	SetPacing(takt.Pacing) error
	SetTickLimit(int64)
	Freeze(time.Duration) error
}

func (w *world) control() {
	w.controlled = true
	a := &w.asked
	a.passTime(w.sim.Now())
	count, rate := w.IntN(20), w.rate()
	var do func(controllable) error
	switch w.IntN(20) {
	case 0:
		a.paused, do = true, func(c controllable) error { c.Pause(); return nil }
	case 1, 2, 3:
		a.paused, do = false, func(c controllable) error { c.Resume(); return nil }
	case 4:
		a.paused, do = true, func(c controllable) error { return c.Step(1 + count%5) }
	case 5:
		do = func(c controllable) error { return c.Sprint(count) }
	case 6:
		scale, over := pick(w, 0, 0.5, 1, 1, 50, w.Float64()*3), pick(w, 0, 0, 0, w.upTo(time.Second))
		do = a.rampScale("", &a.scale, scale, over)
	case 7:
		do = a.rampScale("ramp", &a.ramp, pick(w, 0, 1, w.Float64()*2, w.Float64()*2), w.upTo(time.Second))
	case 8, 9:
		a.tickRate, do = rate, func(c controllable) error { return c.SetTickRate(rate) }
	case 10:
		if quirk.Of(&w.cfg.Quirks).Destiny {
			a.tickRate = rate
		}
		do = func(c controllable) error { return c.SetFrameRate(rate) }
	case 11:
		do = func(c controllable) error { c.Reset(); return nil }
	case 12:
		do = func(c controllable) error { c.ClearFrameRate(); return nil }
	case 13:
		do = w.repace(takt.Pacing(count%5), takt.Wait(count%3))
	case 17:
		do = func(c controllable) error { return c.Freeze(time.Duration(count*count) * ms) }
	case 14, 15, 16:
		do = a.limitTicks(pick(w, math.MaxInt64, math.MaxInt64, w.previous.LastTick+int64(count), w.previous.LastTick+int64(count%3)-1))
	default:
		focused := count%2 == 0
		a.held = !focused && w.cfg.Unfocused.Pause
		w.loop.SetFocused(focused)
		return
	}
	w.require(do(w.loop) == nil && do(w.shadow) == nil, "a valid control was refused")
	w.checkNextTick()
}

func (w *world) repace(pacing takt.Pacing, wait takt.Wait) func(controllable) error {
	w.hosted, w.repaced = w.hosted || pacing == takt.PaceHost, true
	w.require(w.loop.SetWait(wait) == nil, "a valid wait was refused")
	return func(c controllable) error { return c.SetPacing(pacing) }
}

// asked is what the controls have asked for, and how many ticks that is worth.
type asked struct {
	paused, held   bool // by the user, and by loss of focus
	tickRate       takt.Rate
	scale, ramp    float64 // the most that each can be
	limit, loosest int64   // of ticks: the latest, and the highest since the last frame

	since time.Duration
	ticks float64 // from the last frame's stamp to since
}

func (a *asked) rampScale(name string, most *float64, to float64, over time.Duration) func(controllable) error {
	if over == 0 {
		*most = to
	}
	*most = max(*most, to)
	return func(c controllable) error { return c.RampScale(name, to, over) }
}

func (a *asked) limitTicks(last int64) func(controllable) error {
	a.limit, a.loosest = last, max(a.loosest, last)
	return func(c controllable) error { c.SetTickLimit(last); return nil }
}

func (a *asked) passTime(now time.Duration) {
	if now > a.since && !a.paused && !a.held {
		a.ticks += (now - a.since).Seconds() * a.tickRate.Hz() * a.scale * a.ramp
	}
	a.since = max(a.since, now)
}
