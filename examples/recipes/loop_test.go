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

func replaceATicker(ctx context.Context, loop *takt.Loop, world *World, inbox <-chan []byte) error {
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
		timedOut(t, replaceATicker(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(50)}), &world, inbox))
		simtest.Equal(t, "the world", world, World{X: 50, Inputs: 7, Played: time.Second})
	})
}

func control(loop *takt.Loop, event string) (err error) {
	switch event {
	case "menu opened":
		loop.Pause()
	case "menu closed":
		loop.Resume()
	case "aiming":
		err = loop.RampScale("slow motion", 0.25, 300*time.Millisecond)
	case "hit":
		err = loop.Freeze(120 * time.Millisecond)
	case "move cancelled":
		loop.Thaw()
	case "level loaded":
		loop.Reset() // do not catch up on the loading time
	}
	return err
}

func TestControl(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100)}, clock.SimConfig{})
	events := map[int64]string{10: "menu opened", 30: "menu closed", 50: "hit", 65: "hit", 68: "move cancelled", 80: "level loaded", 100: "aiming"}
	rig.OnFrame = func(frame takt.Frame) {
		if frame.Index == 80 {
			rig.Sim.Advance(time.Second)
		}
		simtest.Must(t, control(rig.Loop, events[frame.Index]))
	}
	last := simtest.Last(rig.Play(3 * time.Second))
	simtest.Equal(t, "the scale", last.Scale, 0.25)
	simtest.Equal(t, "the time not played", rig.Ledger().Paused, 200*ms+120*ms+30*ms+990*ms)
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

	const delay = 45 * time.Millisecond
	for waitForDisplay() {
		if from, to, fraction, ok := states.At(loop.Now() - delay); ok {
			draw(from.X + (to.X-from.X)*fraction)
		}
	}
	return nil
}

func TestDrawOnAnotherGoroutine(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		refresh := func() bool { time.Sleep(4 * ms); return ctx.Err() == nil }
		simtest.Must(t, drawOnAnotherGoroutine(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(30)}), World{}, refresh, shown.draw))
		shown.movesBy(t, 30.0/250, 1e-6)
	})
}
