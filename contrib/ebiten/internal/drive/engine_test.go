package drive_test

import (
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
	menuKey
	overlayKey
	pauseKey
	stepKey
	speedKey
	ringKey
)

var shift = tickinput.KeyCode("ShiftLeft")

func key(code int64) tickinput.Control { return tickinput.Of(tickinput.Key, 0, code) }

var wheel = tickinput.Of(tickinput.Wheel, 0, tickinput.Y)

// devices keep input as Ebitengine does. Each press and release is stamped with the Update that is to report it.
type devices struct {
	tick         int64 // the engine's: it moves on as an Update returns
	strokes      int64
	pending, now deviceState
}

type deviceState struct {
	keys  [ringKey + 1]keyStamps // shift comes first
	wheel float64
	chars []rune
}

type keyStamps struct{ pressed, released stamp }

type stamp struct{ tick, order int64 }

func slotOf(code int64) int64 {
	if code == shift {
		return 0
	}
	return code
}

func (d *devices) stroke(code int64, down bool) {
	d.strokes++
	if k := &d.pending.keys[slotOf(code)]; down {
		k.pressed = stamp{d.tick, d.strokes}
	} else if k.pressed.order > k.released.order {
		k.released = stamp{d.tick, d.strokes}
	}
}

func (d *devices) update(run func()) {
	d.now.keys, d.now.wheel, d.now.chars = d.pending.keys, d.pending.wheel, append(d.now.chars[:0], d.pending.chars...)
	d.pending.wheel, d.pending.chars = 0, d.pending.chars[:0]
	run()
	d.tick++
}

func (d *devices) justPressed(code int64) bool {
	at := d.now.keys[slotOf(code)].pressed
	return at.order > 0 && at.tick == d.tick
}

func (d *devices) justReleased(code int64) bool {
	at := d.now.keys[slotOf(code)].released
	return at.order > 0 && at.tick == d.tick
}

// duration is 0 for a key that is up, but a modifier counts until the Update after its release.
func (d *devices) duration(code int64) int64 {
	if k := d.now.keys[slotOf(code)]; k.pressed.order > k.released.order || code == shift && d.justReleased(code) {
		return d.tick - k.pressed.tick + 1
	}
	return 0
}

func (d *devices) Sample(into *tickinput.Sample) {
	for _, code := range [...]int64{shift, jump, menuKey, overlayKey, pauseKey, stepKey, speedKey, ringKey} {
		into.SetIf(key(code), d.duration(code) > 0)
		into.SetIf(tickinput.Of(tickinput.KeyPress, 0, code), d.justPressed(code))
		into.SetIf(tickinput.Of(tickinput.KeyRelease, 0, code), d.justReleased(code))
	}
	into.Set(wheel, d.now.wheel)
	for i, typed := range d.now.chars {
		into.Set(tickinput.Of(tickinput.Char, 0, i), float64(typed))
	}
}

// engine behaves as Ebitengine does, on the simulated clock: how many Updates a frame has, and what each sees.
type engine struct {
	*drive.Driver
	devices
	t       *testing.T
	sim     *clock.Sim
	display takt.Rate
	noise   func() time.Duration
	log     strings.Builder

	tps, countedTPS int
	countedTo       time.Duration
	unfocused       bool
	window          tickinput.Sample // its state, beside the devices'

	beforeFrame, draw func()
}

var testKeys = drive.Keys{Overlay: overlayKey, Pause: pauseKey, Step: stepKey, Speed: speedKey, SaveRing: ringKey}

func newEngine(t *testing.T, hz, tps int, cfg drive.Config, update func(*engine) error) *engine {
	e, err := tryEngine(t, hz, tps, cfg, update)
	simtest.Must(t, err)
	return e
}

func tryEngine(t *testing.T, hz, tps int, cfg drive.Config, update func(*engine) error) (e *engine, err error) {
	e = &engine{t: t, sim: clock.NewSim(clock.SimConfig{}), display: takt.Hz(hz), noise: simtest.Noise(uint64(hz), 300*time.Microsecond), tps: tps}
	cfg.Clock, cfg.Logger = e.sim, log.New(&e.log, "", 0)
	cfg.Keys = testKeys
	e.Driver, err = drive.New(e, func() error { return update(e) }, cfg)
	return e, err
}

func (e *engine) TPS() int                   { return e.tps }
func (e *engine) SetTPS(tps int)             { e.tps = tps }
func (e *engine) Throttled() bool            { return e.unfocused }
func (e *engine) Describe(*tickinput.Sample) {}

func (e *engine) Sample(into *tickinput.Sample) {
	*into = append(*into, e.window...)
	e.devices.Sample(into)
}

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

func (e *engine) frame() error {
	began := e.sim.Now()
	if e.beforeFrame != nil {
		e.beforeFrame()
	}
	updates := e.updates()
	e.BeginFrame()
	for range updates {
		var err error
		e.update(func() { err = e.Update() })
		if err != nil {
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

func (e *engine) tap(code int64) {
	e.t.Helper()
	e.stroke(code, true)
	e.play(100 * ms)
	e.stroke(code, false)
	e.play(100 * ms)
}
