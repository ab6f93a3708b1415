package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// largestSimulation, in frames and ticks together, takes a minute or two.
const largestSimulation = 300e6

// sizeLimit counts the frames and ticks of a simulation. A nil one allows any number.
type sizeLimit struct {
	most, used int64
	advice     string // how to make the simulation smaller
}

// admit counts a frame before its ticks run, and refuses one that passes the limit.
func (l *sizeLimit) admit(frame *takt.Frame) error {
	if l == nil {
		return nil
	}
	l.used += 1 + int64(frame.TickCount)
	if l.used <= l.most {
		return nil
	}
	return usageError{fmt.Errorf("frame %d, at %v, would run %d ticks and bring the simulation to %d frames and ticks; want at most %.3g: %s",
		frame.Index, frame.UITime, frame.TickCount, l.used, float64(l.most), l.advice)}
}

// checkEstimate refuses a simulation of that length if its estimated size passes the limit.
func (l *sizeLimit) checkEstimate(length time.Duration, size float64) error {
	if size <= float64(l.most) {
		return nil
	}
	return usageError{fmt.Errorf("simulating %v would take about %.3g frames and ticks; want at most %.3g: %s", length, size, float64(l.most), l.advice)}
}

// rehearse finds out whether the game fits its limit. The rates alone cannot tell:
// under overload each frame has more ticks than the last, and a queue runs a frame
// for each tick. It plays a frame's ticks as one piece of work, so only frames take
// time, and it stops once the pace so far settles the answer.
func (g *game) rehearse(ctx context.Context) error {
	const (
		framesToJudge = 50_000
		mostFrames    = 2_000_000 // under a second; beyond it, play enforces the limit
	)
	defer g.loop.Close()
	g.closeAtEnd()
	for frame := range g.loop.Frames(ctx) {
		if err := g.limit.admit(&frame); err != nil || frame.UITime >= g.length {
			return err
		}
		if frame.Index%framesToJudge == 0 {
			least, most := g.projectSize(&frame)
			if err := g.limit.checkEstimate(g.length, least); err != nil || most <= float64(g.limit.most) || frame.Index == mostFrames {
				return err
			}
		}
		polled := g.clock.Now()
		g.work(wide.Mul(g.Update, frame.TickCount))
		g.draw(&frame, polled)
	}
	return nil
}

// projectSize extends the pace so far to the whole run. Each stall to come may
// lose all its ticks, or make them all up, even past the end.
func (g *game) projectSize(frame *takt.Frame) (least, most float64) {
	var stalled float64
	for _, s := range g.stalls {
		if s.at < g.length {
			stalled += s.length.Seconds()
		}
	}
	now := max(frame.UITime, 1).Seconds()
	pace := float64(g.limit.used) / now
	// Each queued tick takes a frame too, if frames as long as this one leave time for it.
	const perQueuedTick = 2
	pace = max(pace, min(pace+perQueuedTick*float64(frame.OwedTicks)/now, perQueuedTick/frame.Delta.Seconds()))
	// Ticks that are queued by the last frame never run.
	beforeLast := (g.length - 1).Truncate(frame.FrameRate.Interval())
	return pace * (beforeLast.Seconds() - stalled), pace * (g.length.Seconds() + stalled)
}
