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
		l.watch.Stop()
		defer l.dropSampler()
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

// Game is what [Loop.Run] drives. It may also have either of
//
//	Poll(Frame) error // before the frame's ticks, to read input
//	Present() error   // after Draw, to swap buffers; its time is not counted as work
type Game interface {
	// Update steps the game by one tick.
	Update(Tick) error
	// Draw draws the frame, after its ticks.
	Draw(Frame) error
}

// ErrStop ends [Loop.Run] with no error, when any method of the [Game] returns it.
var ErrStop = errors.New("takt: stop")

// Run drives game until one of its methods returns an error, ctx ends or the loop
// is closed. It returns that error, the context's, or nil after [ErrStop] or Close.
func (l *Loop) Run(ctx context.Context, game Game) error {
	if game == nil {
		return errors.New("takt: the game is nil; want a value with Update and Draw")
	}
	p := player{loop: l, game: game}
	p.poller, _ = game.(poller)
	p.presenter, _ = game.(presenter)

	var gameErr error
	err := l.run(ctx, func(frame Frame) bool {
		gameErr = p.play(&frame)
		return gameErr == nil
	})
	if gameErr != nil && !errors.Is(gameErr, ErrStop) {
		return gameErr
	}
	return err
}

type (
	poller    interface{ Poll(Frame) error }
	presenter interface{ Present() error }
)

type player struct {
	loop      *Loop
	game      Game
	poller    poller
	presenter presenter
}

// play runs one frame. Polling comes after the wait, so the ticks see the
// freshest input.
func (p *player) play(frame *Frame) error {
	if p.poller != nil && !frame.SkipInput {
		if err := p.poller.Poll(*frame); err != nil {
			return err
		}
	}
	for tick := range frame.Ticks() {
		if err := p.game.Update(tick); err != nil {
			return err
		}
	}
	if !p.loop.meter.draws(frame) {
		return nil
	}
	err := p.game.Draw(*frame)
	if p.presenter != nil || frame.Pacing == PaceHost {
		p.loop.EndWork()
	}
	if err != nil || p.presenter == nil {
		return err
	}
	return p.presenter.Present()
}
