package drive_test

import (
	"cmp"
	"errors"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// The codes of the keys.
const (
	jump = iota + 1
	overlayKey
	pauseKey
	stepKey
	speedKey
	ringKey
)

func key(code int64) tickinput.Control { return tickinput.Of(tickinput.Key, 0, code) }

var (
	wheel = tickinput.Of(tickinput.Wheel, 0, tickinput.Y)
	char  = tickinput.Of(tickinput.Char, 0, 0)
)

// engine behaves as Ebitengine does, on the simulated clock: how many Updates a frame has, and what each sees.
type engine struct {
	*drive.Driver
	t       *testing.T
	sim     *clock.Sim
	display takt.Rate
	noise   func() time.Duration
	log     strings.Builder

	tps, countedTPS int
	countedTo       time.Duration
	unfocused       bool

	// What the player has done since the last Update, and what the engine's own functions say in it.
	held     map[int64]bool
	wheel    float64
	chars    []rune
	own      tickinput.State
	sampling tickinput.Sample

	beforeFrame, draw func()
}

func newEngine(t *testing.T, hz, tps int, cfg drive.Config, update func(*engine) error) *engine {
	e, err := tryEngine(t, hz, tps, cfg, update)
	simtest.Must(t, err)
	return e
}

func tryEngine(t *testing.T, hz, tps int, cfg drive.Config, update func(*engine) error) (e *engine, err error) {
	e = &engine{t: t, sim: clock.NewSim(clock.SimConfig{}), display: takt.Hz(hz), noise: simtest.Noise(uint64(hz), 300*time.Microsecond), tps: tps, held: map[int64]bool{}}
	cfg.Clock, cfg.Logger = e.sim, log.New(&e.log, "", 0)
	cfg.Keys = drive.Keys{Overlay: overlayKey, Pause: pauseKey, Step: stepKey, Speed: speedKey, SaveRing: ringKey}
	e.Driver, err = drive.New(e, func() error { return update(e) }, cfg)
	return e, err
}

func (e *engine) TPS() int                      { return e.tps }
func (e *engine) SetTPS(tps int)                { e.tps = tps }
func (e *engine) Throttled() bool               { return e.unfocused }
func (e *engine) Sample(into *tickinput.Sample) { *into = append(*into, e.sampling...) }

// updates is the whole ticks since the last, and 1 if the rate is new, much time has passed, or it is near 1.
func (e *engine) updates() int {
	if e.tps <= 0 {
		return -e.tps
	}
	tick, since := time.Second/time.Duration(e.tps), e.sim.Now()-e.countedTo
	count, afresh := int(since/tick), e.tps != e.countedTPS || since > max(5*tick, time.Second/12)
	if afresh || count == 0 && since > tick/2 {
		count = 1
	}
	e.countedTPS, e.countedTo = e.tps, e.countedTo+time.Duration(count)*tick
	if afresh {
		e.countedTo = e.sim.Now()
	}
	return count
}

func (e *engine) readInput() {
	e.sampling = e.sampling[:0]
	for code, down := range e.held {
		e.sampling.SetIf(key(code), down)
	}
	e.sampling.Set(wheel, e.wheel)
	for i, typed := range e.chars {
		e.sampling.Set(tickinput.Of(tickinput.Char, 0, i), float64(typed))
	}
	e.wheel, e.chars = 0, e.chars[:0]
	e.own.Advance(e.sampling)
}

func (e *engine) frame() error {
	began := e.sim.Now()
	if e.beforeFrame != nil {
		e.beforeFrame()
	}
	updates := e.updates()
	e.BeginFrame()
	for range updates {
		e.readInput()
		if err := e.Update(); err != nil {
			return err
		}
	}
	if e.BeginDraw() && e.draw != nil {
		e.draw()
	}
	e.sim.Advance(ms)
	e.EndDraw()
	next := e.display.Duration(e.display.Ticks(e.sim.Now())+1) + 300*time.Microsecond + e.noise()
	if e.unfocused {
		next = began + 17*ms
	}
	e.sim.Advance(next - e.sim.Now())
	return nil
}

func (e *engine) try(length time.Duration) (err error) {
	for end := e.sim.Now() + length; err == nil && e.sim.Now() < end; {
		err = e.frame()
	}
	return err
}

func (e *engine) play(length time.Duration) {
	e.t.Helper()
	simtest.Must(e.t, e.try(length))
}

// playToEnd is for a replay.
func (e *engine) playToEnd() error {
	err := e.try(time.Hour)
	if errors.Is(err, drive.ErrReplayEnded) {
		err = nil
	}
	return cmp.Or(e.Close(), err)
}

func (e *engine) tap(code int64) {
	e.t.Helper()
	e.held[code] = true
	e.play(100 * ms)
	e.held[code] = false
	e.play(100 * ms)
}
