package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/interp"
	"github.com/takt/takt/vblank"
)

// work is how long a frame keeps the CPU busy.
const work = 3 * time.Millisecond

// game slides a bar across a window, at 60 ticks a second.
type game struct {
	display   string
	hz        float64 // the display's, which a window library would report
	fullQueue bool
	duration  time.Duration
	observers []takt.Observer
}

func (g game) config() takt.Config {
	if g.fullQueue {
		return takt.Config{Pacing: takt.PaceHost, Observers: g.observers}
	}
	swaps := new(vblank.Swaps)
	swaps.SetReportedRate(g.hz)
	return takt.Config{Pacing: takt.PaceVblank, LowLatency: true, Vblank: takt.VblankConfig{Display: swaps}, Observers: g.observers}
}

func (g game) play(ctx context.Context) (simdisplay.Figures, error) {
	if !(g.hz >= 20 && g.hz <= 1000) {
		return simdisplay.Figures{}, fmt.Errorf("-hz is %v, want 20 to 1000", g.hz)
	}
	loop, err := takt.New(g.config())
	if err != nil {
		return simdisplay.Figures{}, err
	}
	defer loop.Close()
	window, err := openWindow(ctx, g.display)
	if err != nil {
		return simdisplay.Figures{}, err
	}
	defer window.close()

	meter := simdisplay.Meter{
		Period: time.Duration(float64(time.Second) / g.hz),
		From:   loop.Now() + min(simdisplay.WarmUp, g.duration/2),
	}
	chain := newSwapChain(window)
	err = g.runFrames(ctx, loop, chain, &meter)
	// The meter belongs to the chain's goroutine until that has ended.
	if err := cmp.Or(chain.finish(), err); err != nil {
		return simdisplay.Figures{}, fmt.Errorf("display %q: %w", g.display, err)
	}
	figures, ok := meter.Figures()
	if !ok {
		return figures, fmt.Errorf("too few frames were shown in %v; want a longer -duration", g.duration)
	}
	return figures, nil
}

func (g game) runFrames(ctx context.Context, loop *takt.Loop, chain *swapChain, meter *simdisplay.Meter) error {
	const speed = 240 // pixels a second
	var position interp.Float
	for frame := range loop.Frames(ctx) {
		polled := loop.Now() // a game would poll its input here
		for tick := range frame.Ticks() {
			position.Set(tick, speed*tick.Time.Seconds())
		}
		for loop.Now() < polled+work { //nolint:revive // spinning stands in for a game's work
		}
		if err := chain.window.draw(chain.back, position.At(frame)); err != nil {
			return err
		}

		loop.EndWork()
		open := chain.swap(func(at time.Duration) {
			// A local server stamps by the loop's own clock. For any other, arrival is the next best thing.
			if now := loop.Now(); (now - at).Abs() > time.Second {
				at = now
			}
			loop.Presented(frame.Index, at)
			meter.Add(simdisplay.PictureOf(&frame, polled, at))
		})
		if !open || frame.UITime >= g.duration {
			break
		}
	}
	return loop.Err()
}
