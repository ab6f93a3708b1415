package recipes

import (
	"context"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/vblank"
)

// The recipes for Ebitengine, GLFW and Bubble Tea are run in those examples.

// vsyncWindow has a swap that waits for a 50 Hz display.
type vsyncWindow struct{ opened time.Time }

func (w vsyncWindow) SwapBuffers() { time.Sleep(20*ms - time.Since(w.opened)%(20*ms)) }

func behindABlockingSwap(ctx context.Context, window vsyncWindow, play func(takt.Frame)) error {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(60), Pacing: takt.PaceHost, LowLatency: true})
	if err != nil {
		return err
	}
	defer loop.Close()
	for frame := range loop.Frames(ctx) {
		play(frame) // poll, tick and draw
		loop.EndWork()
		window.SwapBuffers()
	}
	return loop.Err()
}

func setLowLag(loop *takt.Loop, on bool) error {
	if on {
		return loop.SetPacing(takt.PaceVblank)
	}
	return loop.SetPacing(takt.PaceHost)
}

func TestSetLowLag(t *testing.T) {
	runFor(t, 15*time.Second, func(ctx context.Context, t *testing.T) {
		window := vsyncWindow{time.Now()}
		loop := newLoop(t, takt.Config{Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: new(vblank.Swaps)}, LowLatency: true})
		on, switchAt := true, 4*time.Second
		for frame := range loop.Frames(ctx) {
			if frame.UITime > switchAt {
				if queue := loop.SwapQueue(); on != (queue.Certainty == takt.Believed) {
					t.Errorf("at %v, with the setting %v, the swap queue is %v", frame.UITime, on, queue)
				}
				on, switchAt = !on, switchAt+4*time.Second
				simtest.Must(t, setLowLag(loop, on))
			}
			time.Sleep(3 * ms)
			loop.EndWork()
			window.SwapBuffers()
		}
		timedOut(t, loop.Err())
	})
}

func TestBehindABlockingSwap(t *testing.T) {
	runFor(t, 3*time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		timedOut(t, behindABlockingSwap(ctx, vsyncWindow{time.Now()}, func(frame takt.Frame) {
			shown.draw(float64(frame.LastTick) + frame.Alpha)
		}))
		shown.movesBy(t, 60.0/50, 1e-3)
	})
}

// reportingWindow is a vsyncWindow that says when each frame was shown. It opens as the loop's clock starts.
type reportingWindow struct {
	vsyncWindow
	shown func(index int64, at time.Duration)
}

func (w *reportingWindow) OnShown(shown func(int64, time.Duration)) { w.shown = shown }

func (w *reportingWindow) Swap(index int64) {
	w.SwapBuffers()
	at := time.Since(w.opened)
	time.Sleep(50 * time.Microsecond) // the news takes a moment to arrive
	w.shown(index, at)
}

// onHostFrame is what an engine calls once in each of its frames.
func onHostFrame(loop *takt.Loop, play func(takt.Frame)) error {
	frame, err := loop.Next(context.Background())
	if err != nil {
		return err
	}
	play(frame) // poll, tick and draw
	loop.EndWork()
	return nil
}

func TestInsideAnEngine(t *testing.T) {
	runFor(t, 3*time.Second, func(ctx context.Context, t *testing.T) {
		loop, err := takt.New(takt.Config{TickRate: takt.Hz(60), Pacing: takt.PaceHost, LowLatency: true})
		simtest.Must(t, err)
		defer loop.Close()
		var shown picture
		for engine := (vsyncWindow{time.Now()}); ctx.Err() == nil; engine.SwapBuffers() {
			simtest.Must(t, onHostFrame(loop, func(frame takt.Frame) { shown.draw(float64(frame.LastTick) + frame.Alpha) }))
		}
		shown.movesBy(t, 60.0/50, 1e-3)
	})
}

func withTheLeastLag(ctx context.Context, window *reportingWindow, play func(takt.Frame)) error {
	display := new(vblank.Swaps) // vblank.Open without the system's source, which a test must not ask
	loop, err := takt.New(takt.Config{
		TickRate:   takt.Hz(60),
		Pacing:     takt.PaceVblank,
		Vblank:     takt.VblankConfig{Display: display},
		LowLatency: true,
	})
	if err != nil {
		return err
	}
	defer loop.Close()
	window.OnShown(loop.Presented) // a frame's Index, and a time on the loop's clock
	for frame := range loop.Frames(ctx) {
		play(frame) // poll, tick and draw
		loop.EndWork()
		window.Swap(frame.Index)
	}
	return loop.Err()
}

func TestWithTheLeastLag(t *testing.T) {
	runFor(t, 30*time.Second, func(ctx context.Context, t *testing.T) {
		window := &reportingWindow{vsyncWindow: vsyncWindow{time.Now()}}
		var shown picture
		var lead time.Duration
		timedOut(t, withTheLeastLag(ctx, window, func(frame takt.Frame) {
			shown.draw(float64(frame.LastTick) + frame.Alpha)
			lead = 20*ms - time.Since(window.opened)%(20*ms)
			time.Sleep(5 * ms)
		}))
		shown.movesBy(t, 60.0/50, 0.003)
		if lead < 5*ms || lead > 10*ms {
			t.Errorf("5 ms of work starts %v before its refresh; want from 5 to 10 ms", lead)
		}
	})
}
