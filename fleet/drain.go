package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Loops returns the loops that have not stopped, in no order.
func (f *Fleet) Loops() []*Loop {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.loops), func(l *Loop) bool { return l.stopped })
}

const (
	// movesAtOnce keeps the wait of each match short, where all at once would queue at the peer.
	movesAtOnce = 8
	// A move counts among those for at most this long, so that hung matches hold up no others.
	longestMove = time.Second
	roundEvery  = time.Second
)

// Drain empties the fleet. From now on Admit refuses and there is no room, while Add still works.
// It calls leave for each loop, eight at a time, to move or end the match; nil lets each finish by itself.
// A second or two later it calls it again for a loop that it returned an error for, or that has been added.
//
// It returns nil once every loop has ended. If ctx ends first, it waits for the calls of leave that
// have begun. Its error then wraps the context's and their last, and the rest go on until [Fleet.Shutdown].
func (f *Fleet) Drain(ctx context.Context, leave func(context.Context, *Loop) error) error {
	f.mu.Lock()
	f.draining = true
	f.mu.Unlock()

	d := drain{leave: leave, seats: make(chan struct{}, movesAtOnce), returned: make(chan struct{}, 1), asked: map[*Loop]bool{}}
	rounds := time.NewTicker(roundEvery)
	defer rounds.Stop()
	ready := f.Loops()
	d.start(ctx, ready)
	for {
		// A match that is being moved is in no fleet, and may yet come back to this one.
		idle := d.moving.Load() == 0
		l, _ := f.anyLoop()
		var ended <-chan struct{}
		if l != nil {
			ended = l.Done()
		} else if idle {
			f.markDrained()
			return nil
		}
		select {
		case <-ended:
		case <-d.returned:
		case <-rounds.C:
			d.start(ctx, ready)
			ready = f.Loops()
		case <-ctx.Done():
			return d.giveUp(f, ctx.Err())
		}
	}
}

// Drained returns a channel that is closed when Drain has emptied the fleet, or it has shut down.
func (f *Fleet) Drained() <-chan struct{} { return f.drained }

func (f *Fleet) markDrained() {
	f.mu.Lock()
	defer f.mu.Unlock()
	closeOnce(f.drained)
}

// anyLoop returns one that has not ended, if there is one, and how many there are.
func (f *Fleet) anyLoop() (l *Loop, count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.loops) == 0 {
		return nil, 0
	}
	return f.loops[0], len(f.loops)
}

type drain struct {
	leave    func(context.Context, *Loop) error
	seats    chan struct{}
	moving   atomic.Int64  // calls of leave that are waiting or running
	returned chan struct{} // one has

	mu      sync.Mutex
	asked   map[*Loop]bool // leave is being called for it, or has returned nil
	lastErr error
}

func (d *drain) start(ctx context.Context, loops []*Loop) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range loops {
		if d.leave != nil && !d.asked[l] {
			d.asked[l] = true
			d.moving.Add(1)
			go d.move(ctx, l)
		}
	}
}

func (d *drain) move(ctx context.Context, l *Loop) {
	defer func() {
		d.moving.Add(-1)
		select {
		case d.returned <- struct{}{}:
		default:
		}
	}()
	d.seats <- struct{}{}
	free := sync.OnceFunc(func() { <-d.seats })
	defer free()
	defer time.AfterFunc(longestMove, free).Stop()
	if ctx.Err() != nil || l.Err() != nil {
		return
	}
	if err := d.leave(ctx, l); err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.asked[l], d.lastErr = false, fmt.Errorf("%q: %w", l.name, err)
	}
}

func (d *drain) giveUp(f *Fleet, cause error) error {
	for d.moving.Load() > 0 {
		<-d.returned
	}
	l, left := f.anyLoop()
	if l == nil {
		f.markDrained()
		return nil
	}
	return errors.Join(fmt.Errorf("fleet: %d loops have not left, such as %q: %w", left, l.name, cause), d.lastErr)
}
