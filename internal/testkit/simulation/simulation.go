// Package simulation throws seeded mixes of settings, controls, observers, loads and clock faults
// at a loop, and checks the rules of time on every frame. Its exemptions are all limits that
// docs/reference/loop.md states.
package simulation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/vblank"
)

const (
	us = time.Microsecond
	ms = time.Millisecond

	framesPerSeed = 150
)

// Run plays one seed, and returns the first rule that it breaks.
func Run(seed uint64) error {
	w := play(seed, nil)
	if w.broken == nil && w.game.healthy {
		w.compareWithTwins(seed)
	}
	if w.broken != nil {
		return fmt.Errorf("%w\nconfig %+v\ngame %+v\nclock %+v", w.broken, w.cfg, w.game, w.faults)
	}
	return nil
}

// world is one seed's loop, and an independent account of what it should do.
type world struct {
	*rand.Rand
	scene
	isTwin bool // it runs only to be compared
	sim    *clock.Sim
	screen *simdisplay.Display
	loop   *takt.Loop
	origin time.Duration
	broken error

	asked    asked
	account  account
	audience audience
	played   []played
	// shadow gets the loop's controls and stamps, because only a Stepper has NextTick.
	shadow   *takt.Stepper
	shadowed takt.Frame // its latest
}

type played struct {
	takt.Frame
	timing takt.Timing
}

func (w *world) require(holds bool, rule string) {
	if !holds && w.broken == nil {
		w.broken = errors.New(rule)
	}
}

func (w *world) must(err error) {
	if err != nil && w.broken == nil {
		w.broken = err
	}
}

func pick[T comparable](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(limit) + 1))
}

// play runs a seed. A twin is the same seed, with one change to its scene.
func play(seed uint64, twin func(*scene)) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), isTwin: twin != nil, played: make([]played, 0, framesPerSeed)}
	w.drawScene(seed)
	if twin != nil {
		twin(&w.scene)
	}
	w.sim = clock.NewSim(w.faults)
	w.origin = w.sim.Now()
	shadow, shadowErr := takt.NewStepper(w.cfg)
	w.cfg.Clock, w.cfg.Observers = w.sim, []takt.Observer{w}
	w.screen = simdisplay.New(w.sim, w.display, w.origin+w.upTo(50*ms))
	w.cfg.Vblank.Display = w.screen
	if depth := w.game.queueDepth; depth > 0 {
		w.screen.Depth, w.cfg.Vblank.Display = depth, new(vblank.Swaps)
	}
	loop, loopErr := takt.New(w.cfg)
	w.must(errors.Join(loopErr, shadowErr))
	if w.broken != nil {
		return w
	}
	w.loop, w.shadow, w.shadowed = loop, shadow, shadow.Advance(w.origin)
	w.account.previous.Frame = w.shadowed
	w.asked = asked{
		tickRate: w.shadowed.TickRate, frameRate: w.cfg.FrameRate, pacing: w.cfg.Pacing, wait: w.cfg.Wait,
		scale: 1, ramp: 1, limit: math.MaxInt64, loosest: math.MaxInt64, since: w.origin,
	}
	w.schedule(framesPerSeed * w.shadowed.FrameRate.Interval())
	w.runFrames()
	w.must(loop.Close())
	w.dismissAudience()
	return w
}

func (w *world) runFrames() {
	if w.oneIn(2) {
		w.loop.Frames(context.Background())(w.frame)
		return
	}
	for more := true; more; {
		frame, err := w.loop.Next(context.Background())
		w.must(err)
		more = w.frame(frame)
	}
}

// frame is the game. It reports whether to go on.
func (w *world) frame(f takt.Frame) bool {
	g := &w.game
	if !w.isTwin {
		w.checkBurst(f)
		w.followWithShadow(f)
	}
	if g.controlEvery > 0 && w.oneIn(g.controlEvery) {
		w.controlSoon(f.FrameRate.Interval())
	}
	for range f.Ticks() {
		w.sim.Advance(time.Duration(min(f.TickCount, 1000)) * g.update)
		break
	}
	w.visit(f)
	draw := g.draw
	if g.uneven {
		draw = w.upTo(draw)
	}
	w.sim.Advance(draw)
	w.loop.EndWork()
	switch {
	case g.queueDepth > 0 && f.Pacing == takt.PaceVblank && !f.SkipDraw && !w.account.faulted:
		w.screen.Swap(ms/2, func(shownAt time.Duration) { w.report(f.Index, shownAt) })
	default:
		w.report(f.Index, w.screen.RefreshAfter(w.sim.Now()))
	}
	if g.awaitsRefresh && pacingOf(&f) == takt.PaceHost {
		since := w.sim.Now() - w.origin
		w.sim.Advance(w.display.Duration(w.display.Ticks(since)+1) - since + w.upTo(g.hostNoise))
	}
	return f.Index < framesPerSeed && w.broken == nil
}

// report tells the loop that a frame was shown at a refresh, or in a game with faults at any time.
func (w *world) report(index int64, refresh time.Duration) {
	if !w.game.reports {
		return
	}
	at, delay := refresh, w.upTo(pick(w, 0, ms, 100*ms))
	if !w.game.healthy && w.oneIn(4) {
		index, at = index+w.Int64N(5)-3, at+w.upTo(pick(w, 50*ms, time.Hour))-20*ms
	}
	w.sim.At(refresh-w.origin+delay, func() { w.loop.Presented(index, at) })
}

func (w *world) schedule(span time.Duration) {
	for n := w.IntN(4); n > 0 && !w.game.healthy; n-- {
		at, length := w.upTo(span), w.upTo(pick(w, 10*ms, time.Second, 8*time.Hour))
		w.sim.At(at, func() { w.account.faulted = true })
		[]func(at, length time.Duration){w.sim.Stall, w.sim.Suspend, w.sim.Jump}[w.IntN(3)](at, length*pick[time.Duration](w, 1, 1, -1))
	}
	for range pick(w, 0, 3, 12) {
		w.sim.At(w.upTo(span), w.control)
	}
}
