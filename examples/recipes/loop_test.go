package recipes

import (
	"context"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/interp"
)

func runAGame(ctx context.Context, world *World, pollInput func(), draw func(float64)) error {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(60), FrameRate: takt.Hz(144)})
	if err != nil {
		return err
	}
	defer loop.Close()

	var x interp.Float
	x.Teleport(world.X)
	for frame := range loop.Frames(ctx) {
		pollInput()
		for tick := range frame.Ticks() {
			world.Step(tick.Delta)
			x.Set(tick, world.X)
		}
		draw(x.At(frame))
	}
	return loop.Err()
}

func TestRunAGame(t *testing.T) {
	runFor(t, 2*time.Second, func(ctx context.Context, t *testing.T) {
		var world World
		var shown picture
		polls := 0
		timedOut(t, runAGame(ctx, &world, func() { polls++ }, shown.draw))
		simtest.Equal(t, "ticks", world.X, 120)
		simtest.Equal(t, "polls", polls, 288)
		shown.movesBy(t, 60.0/144, 1e-6)
	})
}

func replaceAnAccumulator(world *World, running func() bool, drawAndSwap func(alpha float64)) error {
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(60), Pacing: takt.PaceHost, LowLatency: true})
	if err != nil {
		return err
	}
	system := clock.NewSystem()
	for running() {
		frame := stepper.Advance(system.Now()) // was: acc += min(elapsed, maxFrame)
		for tick := range frame.Ticks() {      // was: for acc >= dt
			world.Step(tick.Delta)
		}
		drawAndSwap(frame.Alpha) // was: acc / dt
	}
	return nil
}

func TestReplaceAnAccumulator(t *testing.T) {
	runFor(t, 5*time.Second, func(ctx context.Context, t *testing.T) {
		var world World
		var shown picture
		simtest.Must(t, replaceAnAccumulator(&world, func() bool { return ctx.Err() == nil }, func(alpha float64) {
			shown.draw(world.X + alpha)
			time.Sleep(9*ms + time.Duration(len(shown)%2)*2*ms) // 10 ms, and 1 ms either way
		}))
		shown.movesBy(t, 0.6, 0.003)
	})
}

func (w *World) Handle(message []byte) { w.Apply(message) }

func replaceATicker(ctx context.Context, world *World, inbox <-chan []byte) error {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(50), Pacing: takt.PaceServer})
	if err != nil {
		return err
	}
	defer loop.Close()
	for {
		select {
		case <-loop.Ready():
			frame, err := loop.Next(ctx)
			if err != nil {
				return err
			}
			for tick := range frame.Ticks() {
				world.Step(tick.Delta)
			}
		case message := <-inbox:
			world.Handle(message)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestReplaceATicker(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var world World
		inbox := make(chan []byte, 1)
		time.AfterFunc(105*ms, func() { inbox <- []byte{7} })
		timedOut(t, replaceATicker(ctx, &world, inbox))
		simtest.Equal(t, "the world", world, World{X: 50, Inputs: 7, Played: time.Second})
	})
}

func pauseAGame(ctx context.Context, loop *takt.Loop, world *World, pausePressed func() bool, draw func(takt.Frame)) error {
	for frame := range loop.Frames(ctx) {
		if pausePressed() {
			if frame.Paused {
				loop.Resume()
			} else {
				loop.Pause()
			}
		}
		for tick := range frame.Ticks() { // a paused frame has none
			world.Step(tick.Delta)
		}
		draw(frame)
	}
	return loop.Err()
}

func TestPauseAGame(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var world World
		loop, draws := newLoop(t, takt.Config{TickRate: takt.Hz(100)}), 0
		pressed := func() bool { return draws == 10 || draws == 40 }
		timedOut(t, pauseAGame(ctx, loop, &world, pressed, func(takt.Frame) { draws++ }))
		simtest.Equal(t, "draws", draws, 100)
		simtest.Equal(t, "ticks", world.X, 70)
	})
}

func setAiming(loop *takt.Loop, aiming bool) error {
	scale := 1.0
	if aiming {
		scale = 0.25
	}
	return loop.RampScale("aiming", scale, 300*time.Millisecond)
}

func TestSlowMotion(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100)}, clock.SimConfig{})
	ticksBy := func(now time.Duration) int64 { return simtest.Last(rig.Play(now)).LastTick }
	simtest.Must(t, setAiming(rig.Loop, true))
	before := ticksBy(time.Second)
	simtest.Equal(t, "ticks in a second of aiming", ticksBy(2*time.Second)-before, 25)
	simtest.Must(t, setAiming(rig.Loop, false))
	before = ticksBy(3 * time.Second)
	simtest.Equal(t, "ticks in a second afterwards", ticksBy(4*time.Second)-before, 100)
}

func hitStop(loop *takt.Loop) error {
	return loop.Freeze(120 * time.Millisecond)
}

func changeLevel(loop *takt.Loop, loadLevel func() error) error {
	if err := loadLevel(); err != nil {
		return err
	}
	loop.Reset()
	return nil
}

func TestAHitStopAndALoadAreNotCaughtUp(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100)}, clock.SimConfig{})
	rig.OnFrame = func(frame takt.Frame) {
		simtest.Equal(t, "a burst of ticks", frame.TickCount > 1, false)
		switch frame.Index {
		case 10:
			simtest.Must(t, hitStop(rig.Loop))
		case 50:
			simtest.Must(t, changeLevel(rig.Loop, func() error { rig.Sim.Advance(time.Second); return nil }))
		}
	}
	rig.Play(3 * time.Second)
	simtest.Equal(t, "the time not played", rig.Ledger().Paused, 120*ms+990*ms)
	simtest.Equal(t, "dropped", rig.Ledger().DroppedTicks, 0)
}

func drawOnAnotherGoroutine(ctx context.Context, loop *takt.Loop, world World, waitForDisplay func() bool, draw func(float64)) error {
	states, err := history.New[World](64)
	if err != nil {
		return err
	}
	go func() {
		for frame := range loop.Frames(ctx) {
			for tick := range frame.Ticks() {
				world.Step(tick.Delta)
				states.Put(tick.Index, world)
			}
			states.Mark(frame)
		}
	}()

	const delay = 45 * time.Millisecond // a frame of a 30 Hz loop, plus 12 ms for its ticks
	for waitForDisplay() {
		if from, to, fraction, ok := states.At(loop.Now() - delay); ok {
			draw(from.X + (to.X-from.X)*fraction)
		}
	}
	return loop.Close() // ends the other goroutine's range
}

func TestDrawOnAnotherGoroutine(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		refresh := func() bool { time.Sleep(4 * ms); return ctx.Err() == nil }
		simtest.Must(t, drawOnAnotherGoroutine(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(30)}), World{}, refresh, shown.draw))
		shown.movesBy(t, 30.0/250, 1e-6)
	})
}
