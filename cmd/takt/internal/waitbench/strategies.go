package waitbench

import (
	"context"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/engine"
)

// taktLoop is a real loop that keeps what it learns from one slice to the next.
type taktLoop struct {
	clock    *clock.System
	loop     *takt.Loop
	deadline time.Duration // of the frame that ended last
}

func newTaktLoop(c *clock.System, rate takt.Rate, wait takt.Wait) (*taktLoop, error) {
	t := &taktLoop{clock: c}
	var err error
	t.loop, err = takt.New(takt.Config{TickRate: rate, Wait: wait, Observers: []takt.Observer{t}})
	return t, err
}

func (t *taktLoop) Observe(_ takt.Frame, timing takt.Timing) { t.deadline = timing.Deadline }

func (t *taktLoop) run(ctx context.Context, s slice, into *tally) error {
	// The loop tells a frame's deadline only once the frame is over. So measure is
	// given a deadline of zero, and each true one is taken off a frame later.
	settled := len(into.late)
	settle := func() {
		if settled < len(into.late) {
			into.late[settled] -= t.deadline
			settled++
		}
	}
	timeWaits(t.clock, s, func(yield func(time.Duration) bool) {
		for frame := range t.loop.Frames(ctx) {
			// A reset frame has waited for nothing, so it cannot set the rhythm.
			settle()
			if !frame.Reset && !yield(0) {
				return
			}
		}
	}, into)
	settle()
	return t.loop.Err()
}

// onGrid makes a strategy of a wait. Like takt, it aims at a fixed grid and passes
// over missed deadlines, which is every peer's best form.
func onGrid(name string, c *clock.System, begin func(interval time.Duration) (wait func(deadline time.Duration), end func())) strategy {
	return strategy{name, func(ctx context.Context, s slice, into *tally) error {
		interval := s.rate.Interval()
		wait, end := begin(interval)
		defer end()
		origin := c.Now()
		timeWaits(c, s, func(yield func(time.Duration) bool) {
			for start := origin; ctx.Err() == nil; {
				deadline := start + interval - (start-origin)%interval
				wait(deadline)
				start = max(c.Now(), deadline)
				if !yield(deadline) {
					return
				}
			}
		}, into)
		return ctx.Err()
	}}
}

func peers(c *clock.System) []strategy {
	plain := func(name string, wait func(deadline time.Duration)) strategy {
		return onGrid(name, c, func(time.Duration) (func(time.Duration), func()) { return wait, func() {} })
	}
	fna := fnaWait{clock: c}
	return []strategy{
		onGrid("time.Ticker", c, func(interval time.Duration) (func(time.Duration), func()) {
			ticker := time.NewTicker(interval)
			return func(deadline time.Duration) {
				// A tick left over from a late frame is not this frame's.
				for <-ticker.C; c.Now() < deadline-onTime; {
					<-ticker.C
				}
			}, ticker.Stop
		}),
		plain("time.Sleep", func(deadline time.Duration) { time.Sleep(deadline - c.Now()) }),
		plain("Destiny's pump", func(deadline time.Duration) {
			if left := deadline - c.Now(); left >= engine.DestinySleepFrom {
				time.Sleep(left - engine.DestinySleepMargin)
			}
			c.Spin(deadline)
		}),
		plain("FNA's method", fna.wait),
		plain("pure spin", func(deadline time.Duration) { c.Spin(deadline) }),
	}
}

// fnaWait sleeps a millisecond at a time while even the worst of its last 128
// sleeps would fit, and spins for the rest.
type fnaWait struct {
	clock  *clock.System
	sleeps [128]time.Duration
	next   int
}

func (f *fnaWait) wait(deadline time.Duration) {
	const worstCounted = 4 * time.Millisecond
	for now := f.clock.Now(); now+max(slices.Max(f.sleeps[:]), time.Millisecond) < deadline; {
		time.Sleep(time.Millisecond)
		woke := f.clock.Now()
		f.sleeps[f.next], now = min(woke-now, worstCounted), woke
		f.next = (f.next + 1) % len(f.sleeps)
	}
	f.clock.Spin(deadline)
}
