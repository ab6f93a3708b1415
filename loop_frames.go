package takt

import (
	"cmp"
	"context"
	"errors"
	"iter"
)

// Frames waits for each frame and yields it, until the caller breaks, ctx ends or
// the loop is closed; [Loop.Err] then says which. A new loop's first frame comes one
// interval after the range begins, or at once under [PaceHost] and [PaceUncapped].
//
// On ranging again, the first frame comes when the next was due, or at once if that has
// passed. The game goes on from the same tick, and owes nothing for the time in between.
func (l *Loop) Frames(ctx context.Context) iter.Seq[Frame] {
	return func(yield func(Frame) bool) { _ = l.run(ctx, yield) }
}

// run is Next in a loop. It owns the Loop throughout, so that a Close from
// another goroutine cannot end a frame that is still running.
func (l *Loop) run(ctx context.Context, yield func(Frame) bool) (err error) {
	err = l.acquire()
	if err == nil {
		l.setErr(nil)
		err = l.yieldFrames(ctx, yield)
	}
	if errors.Is(err, ErrClosed) {
		err = ctx.Err()
	}
	l.setErr(err)
	return err
}

func (l *Loop) yieldFrames(ctx context.Context, yield func(Frame) bool) (err error) {
	defer func() { err = cmp.Or(err, l.release()) }()
	inBody := false
	defer func() {
		l.rangeEnded, l.findings.Panicked = true, inBody
		l.watch.stop()
		defer l.stopSampler()
		l.endAndLearn() // after a panic too, or a recording would lack the frame
		l.findings.Panicked = false
	}()
	for more := true; more; inBody = false {
		if err := l.next(ctx); err != nil {
			return err
		}
		inBody = true
		more = yield(l.current.frame)
	}
	return nil
}

func (l *Loop) setErr(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = err
}

// Err returns why the last range over Frames ended: nil after a break or Close,
// and the context's error after cancellation.
func (l *Loop) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
