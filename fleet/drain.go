package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Loops returns the loops that have not stopped, in no order.
func (f *Fleet) Loops() []*Loop {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.loops), (*Loop).stopped)
}

// Drain empties the fleet. From now on Admit refuses and there is no room, while Add still works.
// Drain calls leave for each loop, to move or end the match. A nil leave lets each match finish by itself.
// If leave returns an error, it is called again for that loop a second or two later. Loops that are added meanwhile get a call too.
// Eight calls run at a time, and more while some are stuck, so that hung matches hold up no others.
//
// Drain returns nil once every loop has ended. If ctx ends first, Drain waits for the calls of leave that have begun, and returns
// an error that wraps the context's and the last from leave. The remaining loops go on until [Fleet.Shutdown].
// In a tick or a posted function it does nothing, and returns [ErrOwnTurn].
func (f *Fleet) Drain(ctx context.Context, leave func(context.Context, *Loop) error) error {
	f.mu.Lock()
	err := f.refuseOwnTurn()
	f.draining = f.draining || err == nil
	f.mu.Unlock()
	if err != nil {
		return err
	}

	d := drain{fleet: f, leave: leave, results: make(chan moveResult), moving: map[*Loop]int{}, left: map[*Loop]bool{}}
	rounds := time.NewTicker(roundLength)
	defer rounds.Stop()
	d.seen = f.Loops()
	d.queue = d.seen
	for {
		d.startMoves(ctx)
		var ended <-chan struct{}
		if l, _ := f.anyLoop(); l != nil {
			ended = l.Done()
		} else if len(d.moving) == 0 { // a match that is being moved is in no fleet, and may yet come back to this one
			f.markDrained()
			return nil
		}
		select {
		case <-ended:
		case result := <-d.results:
			d.endMove(result)
		case <-rounds.C:
			d.nextRound()
		case <-ctx.Done():
			return d.giveUp(ctx.Err())
		}
	}
}

// Drained returns a channel that is closed when Drain has emptied the fleet, or it has shut down.
func (f *Fleet) Drained() <-chan struct{} { return f.drained }

// markDrained takes the lock.
func (f *Fleet) markDrained() {
	f.mu.Lock()
	defer f.mu.Unlock()
	closeOnce(f.drained)
}

// anyLoop takes the lock. It returns a loop that has not ended, if there is one, and how many there are.
func (f *Fleet) anyLoop() (l *Loop, count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.loops) == 0 {
		return nil, 0
	}
	return f.loops[0], len(f.loops)
}

// drain is the state of one call of Drain. Only that goroutine uses it, without the fleet's lock.
type drain struct {
	fleet   *Fleet
	leave   func(context.Context, *Loop) error
	results chan moveResult

	round  int
	seen   []*Loop        // the loops at the last round that looked
	queue  []*Loop        // those that have yet to be asked
	moving map[*Loop]int  // the round in which each call of leave began
	stuck  int            // how many of those began in an earlier round
	left   map[*Loop]bool // leave has returned nil, and the loop goes on

	lastErr error
}

type moveResult struct {
	loop *Loop
	err  error
}

const (
	// If all the matches moved at once, each would be stopped while it queued at the other server. A few at a time keeps each wait short.
	movesAtOnce = 8
	roundLength = time.Second
)

// startMoves calls leave for the next loops in the queue. Any fixed number of calls would soon all be stuck on hung
// matches. So each stuck call allows two more, and the limit grows from round to round.
// No more matches can hang than there may be blocked workers, which bounds the goroutines.
func (d *drain) startMoves(ctx context.Context) {
	places := movesAtOnce + min(2*d.stuck, d.fleet.cfg.Workers+d.fleet.cfg.MaxBlocked)
	for d.leave != nil && len(d.queue) > 0 && len(d.moving) < places && ctx.Err() == nil {
		l := d.queue[0]
		d.queue = d.queue[1:]
		if _, moving := d.moving[l]; moving || d.left[l] || l.Err() != nil {
			continue
		}
		d.moving[l] = d.round
		go func() {
			result := moveResult{l, errors.New("leave called runtime.Goexit")}
			defer func() { d.results <- result }()
			result.err = d.leave(ctx, l)
		}()
	}
}

func (d *drain) endMove(result moveResult) {
	l := result.loop
	if d.moving[l] < d.round {
		d.stuck--
	}
	delete(d.moving, l)
	if result.err != nil {
		d.lastErr = fmt.Errorf("%q: %w", l.name, result.err)
	} else if l.Err() == nil {
		d.left[l] = true
	}
}

// nextRound asks again the loops that were here a round ago. A match that has just come back is left alone for that long.
func (d *drain) nextRound() {
	d.round, d.stuck = d.round+1, len(d.moving)
	if len(d.queue) == 0 {
		d.queue, d.seen = d.seen, d.fleet.Loops()
	}
}

func (d *drain) giveUp(cause error) error {
	for len(d.moving) > 0 {
		d.endMove(<-d.results)
	}
	l, left := d.fleet.anyLoop()
	if l == nil {
		d.fleet.markDrained()
		return nil
	}
	return errors.Join(fmt.Errorf("fleet: %d loops have not left, such as %q: %w", left, l.name, cause), d.lastErr)
}
