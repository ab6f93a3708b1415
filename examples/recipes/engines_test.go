package recipes

import (
	"context"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/vblank"
)

// The recipes for Ebitengine and Bubble Tea are run in those examples.

// vsyncWindow has a swap that waits for a 50 Hz display.
type vsyncWindow struct{ opened time.Time }

func (w vsyncWindow) SwapBuffers() { time.Sleep(20*ms - time.Since(w.opened)%(20*ms)) }

func behindABlockingSwap(ctx context.Context, window vsyncWindow, play func(takt.Frame)) error {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(60), Pacing: takt.PaceHost})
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

func TestBehindABlockingSwap(t *testing.T) {
	runFor(t, 3*time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		timedOut(t, behindABlockingSwap(ctx, vsyncWindow{time.Now()}, func(frame takt.Frame) {
			shown.draw(float64(frame.LastTick) + frame.Alpha)
		}))
		shown.movesBy(t, 60.0/50, 1e-3)
	})
}

func startJustInTime(reportedHz int) (*takt.Loop, error) {
	display := new(vblank.Swaps)
	display.SetReportedRate(float64(reportedHz))
	loop, err := takt.New(takt.Config{
		Pacing:    takt.PaceVblank,
		Vblank:    takt.VblankConfig{Display: display, Divisor: 1, LateStart: true},
		FrameRate: takt.Hz(reportedHz + 1), // until the swaps show the true rate
	})
	return loop, err
}

func TestStartJustInTime(t *testing.T) {
	runFor(t, 3*time.Second, func(ctx context.Context, t *testing.T) {
		loop, err := startJustInTime(50)
		simtest.Must(t, err)
		defer loop.Close()
		window := vsyncWindow{time.Now()}
		var inputAge time.Duration
		for range loop.Frames(ctx) {
			polled := time.Now()
			time.Sleep(5 * ms)
			loop.EndWork()
			window.SwapBuffers()
			inputAge = time.Since(polled)
		}
		simtest.Equal(t, "the age of input when its frame is shown", inputAge, 5*ms*11/10+1500*time.Microsecond)
	})
}
