package recipes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/input"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/interp"
	"github.com/takt/takt/job"
)

const worldWidth = 100

type Ship struct {
	x, y, speed float64      // the game's state
	shown       interp.Point // only for drawing
}

func moveShip(ship *Ship, tick takt.Tick) {
	ship.x += ship.speed * tick.Delta.Seconds()
	if ship.x >= worldWidth { // the world wraps around
		ship.x -= worldWidth
		ship.shown.Shift(-worldWidth, 0)
	}
	ship.shown.Set(tick, ship.x, ship.y)
}

func drawShip(ship *Ship, frame takt.Frame, drawSprite func(x, y float64)) {
	drawSprite(ship.shown.At(frame))
}

func TestDrawObjectsBetweenTicks(t *testing.T) {
	ship, last := Ship{speed: 144}, 0.0
	for _, frame := range simtest.New(t, takt.Config{FrameRate: takt.Hz(144)}, clock.SimConfig{}).Play(3 * time.Second) {
		for tick := range frame.Ticks() {
			moveShip(&ship, tick)
		}
		drawShip(&ship, frame.Frame, func(x, _ float64) {
			if frame.LastTick > 2 {
				simtest.Near(t, "step", math.Remainder(x-last, worldWidth), 1, 1e-3)
			}
			last = x
		})
	}
}

type Wheel struct {
	turned, spin float64 // in radians, and radians a second
	shown        interp.Float
}

func spinWheel(wheel *Wheel, tick takt.Tick) {
	wheel.turned += wheel.spin * tick.Delta.Seconds() // not wrapped, so that whole turns count
	wheel.shown.Set(tick, wheel.turned)
}

func TestDrawAWheelAtAnySpeed(t *testing.T) {
	for _, perTick := range []float64{0.1, 3.4, -3.4, 2 * math.Pi, 50} {
		wheel, last := Wheel{spin: 60 * perTick}, 0.0
		for _, frame := range simtest.New(t, takt.Config{FrameRate: takt.Hz(144)}, clock.SimConfig{}).Play(time.Second) {
			for tick := range frame.Ticks() {
				spinWheel(&wheel, tick)
			}
			angle := wheel.shown.At(frame.Frame)
			if frame.LastTick > 2 {
				simtest.Near(t, "the turn in a frame", angle-last, wheel.spin/144, 1e-3)
			}
			last = angle
		}
	}
}

type Key rune

// keyboard reports so many keys in each poll, numbered from 1.
type keyboard struct {
	each int
	last Key
}

func (k *keyboard) PollKeys(pressed func(Key)) {
	for range k.each {
		k.last++
		pressed(k.last)
	}
}

func giveEachKeyToOneTick(ctx context.Context, loop *takt.Loop, window *keyboard, step func(takt.Tick, []Key)) error {
	keys, err := input.NewBuffer[Key](input.Config{})
	if err != nil {
		return err
	}
	for frame := range loop.Frames(ctx) {
		window.PollKeys(func(key Key) { keys.Push(key) })
		for tick := range frame.Ticks() {
			pressed, lost := keys.Take()
			if lost > 0 {
				return fmt.Errorf("lost %d input events", lost)
			}
			step(tick, pressed)
		}
	}
	return loop.Err()
}

func TestGiveEachKeyToOneTick(t *testing.T) {
	runFor(t, 100*ms, func(ctx context.Context, t *testing.T) {
		var got string
		loop := newLoop(t, takt.Config{TickRate: takt.Hz(20), FrameRate: takt.Hz(50), KeepJitter: true})
		timedOut(t, giveEachKeyToOneTick(ctx, loop, &keyboard{each: 1}, func(tick takt.Tick, keys []Key) { got += fmt.Sprint(tick.Index, keys) }))
		simtest.Equal(t, "the ticks and their keys", got, "1 [1 2 3]2 [4 5]")
	})
}

func TestNoKeyIsLostInAPauseOfTenMinutes(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	loop, window, last := newLoop(t, takt.Config{Clock: sim}), &keyboard{each: 17}, Key(0) // as many as a 1 kHz mouse
	sim.At(time.Second, loop.Pause)
	sim.At(601*time.Second, loop.Resume)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sim.At(602*time.Second, cancel)
	err := giveEachKeyToOneTick(ctx, loop, window, func(_ takt.Tick, keys []Key) {
		for _, key := range keys {
			if last++; key != last {
				t.Fatalf("got key %d; want %d", key, last)
			}
		}
	})
	simtest.Equal(t, "the recipe's end", err, context.Canceled)
	simtest.Equal(t, "the last key", last, window.last)
}

func stampKeys(ctx context.Context, onKey func(func(Key)), step func(takt.Tick, []input.Event[Key])) error {
	loop, err := takt.New(takt.Config{KeepJitter: true}) // so that no tick runs before its input is in
	if err != nil {
		return err
	}
	defer loop.Close()
	keys, err := input.NewStamped[Key](input.Config{})
	if err != nil {
		return err
	}
	onKey(func(key Key) { keys.Push(key, loop.Now()) }) // on any goroutine
	for frame := range loop.Frames(ctx) {
		if err := keys.Mark(frame); err != nil {
			return err
		}
		for tick := range frame.Ticks() {
			events, lost := keys.Take(tick)
			if lost > 0 {
				return fmt.Errorf("lost %d input events", lost)
			}
			step(tick, events)
		}
	}
	return loop.Err()
}

func TestStampKeys(t *testing.T) {
	runFor(t, 90*ms, func(ctx context.Context, t *testing.T) {
		var got string
		onKey := func(pressed func(Key)) { time.AfterFunc(42*ms, func() { pressed(7) }) }
		timedOut(t, stampKeys(ctx, onKey, func(tick takt.Tick, events []input.Event[Key]) {
			got += fmt.Sprintf("%.3v", events)
			if tick.Index == 1 {
				time.Sleep(55 * ms) // a hitch
			}
		}))
		simtest.Equal(t, "each tick's events", got, "[][][{007 0.52}][][]")
	})
}

func loadInTheBackground(ctx context.Context, loop *takt.Loop, loadNearby func(context.Context, float64) error, world *World) error {
	streaming, err := job.New(loadNearby, job.Config{MinGap: 15 * time.Millisecond})
	if err != nil {
		return err
	}
	for frame := range loop.Frames(ctx) {
		for tick := range frame.Ticks() {
			world.Step(tick.Delta)
		}
		if _, err := streaming.Start(frame.Stamp, world.X); err != nil { // the last run failed
			return err
		}
	}
	return errors.Join(loop.Err(), streaming.Close())
}

func TestLoadInTheBackground(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		runs := 0
		load := func(context.Context, float64) error { runs++; time.Sleep(45 * ms); return nil }
		timedOut(t, loadInTheBackground(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(100)}), load, new(World)))
		simtest.Equal(t, "runs", runs, 20)
	})
}
