package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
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
	retryEvery  = time.Second
)

// Drain empties the fleet. From now on Admit refuses and there is no room, while Add still works.
// It calls leave for each loop, eight at a time, to move or end the match; nil lets each finish by itself.
// It calls it again a second later for a loop that it returned an error for, and for one that has been added.
//
// It returns nil once every loop has ended. If ctx ends first, its error wraps the
// context's and the last from leave, and the rest go on until [Fleet.Shutdown].
func (f *Fleet) Drain(ctx context.Context, leave func(context.Context, *Loop) error) error {
	f.mu.Lock()
	f.draining = true
	f.mu.Unlock()

	d := drain{leave: leave, settled: map[*Loop]bool{}}
	for {
		d.round(ctx, f.Loops())
		retry := time.After(retryEvery)
		for waiting := true; waiting; {
			l, left := f.anyLoopOrDrained()
			if l == nil {
				return nil
			}
			select {
			case <-l.Done():
			case <-retry:
				waiting = false
			case <-ctx.Done():
				return errors.Join(fmt.Errorf("fleet: %d loops have not left, such as %q: %w", left, l.name, ctx.Err()), d.lastErr)
			}
		}
	}
}

// Drained returns a channel that is closed when Drain has emptied the fleet, or it has shut down.
func (f *Fleet) Drained() <-chan struct{} { return f.drained }

func (f *Fleet) anyLoopOrDrained() (l *Loop, count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.loops) == 0 {
		closeOnce(f.drained)
		return nil, 0
	}
	return f.loops[0], len(f.loops)
}

type drain struct {
	leave func(context.Context, *Loop) error

	mu      sync.Mutex
	settled map[*Loop]bool // leave has returned nil for it
	lastErr error
}

func (d *drain) round(ctx context.Context, loops []*Loop) {
	if d.leave == nil {
		return
	}
	var moving sync.WaitGroup
	seats := make(chan struct{}, movesAtOnce)
	for _, l := range slices.DeleteFunc(loops, func(l *Loop) bool { return d.settled[l] }) {
		seats <- struct{}{}
		moving.Go(func() {
			defer func() { <-seats }()
			if ctx.Err() == nil && l.Err() == nil {
				d.note(l, d.leave(ctx, l))
			}
		})
	}
	moving.Wait()
}

func (d *drain) note(l *Loop, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.settled[l] = true
	} else {
		d.lastErr = fmt.Errorf("%q: %w", l.name, err)
	}
}
