package takt

import (
	"context"
	"errors"
)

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
	if p.presenter != nil || frame.pacing() == PaceHost {
		p.loop.EndWork()
	}
	if err != nil || p.presenter == nil {
		return err
	}
	return p.presenter.Present()
}
