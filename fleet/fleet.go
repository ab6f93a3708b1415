package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt/clock"
)

// ErrClosed is returned by a fleet that has been shut down or whose Run has ended.
var ErrClosed = errors.New("fleet: closed")

// Fleet runs loops on a few workers. Its methods are safe from any goroutine.
type Fleet struct {
	cfg       Config
	simulated bool
	cores     float64       // what the load is a share of
	ownClock  io.Closer     // nil if the clock is the user's
	quiet     chan struct{} // closed once the fleet is closed and no tick is running
	ended     chan struct{} // closed when Run may return

	// mu guards what follows. It is taken once a batch, never held during a tick,
	// and comes before any Loop's.
	mu      clockLock
	running bool
	ctxDone <-chan struct{} // of Run's context
	closed  bool
	failure func() // repeats, on Run's goroutine, a panic that came from outside a tick
	queue   queue
	phases  phases
	claimed int // loops that are out of the queue for a turn
	waiters map[*Loop]chan struct{}
	books   books

	crew       []*worker
	apart      map[*Loop]struct{} // slow loops, each ticking on a goroutine of its own
	goroutines int
	idle       sync.Cond // where workers wait while another sleeps on the clock
	sleeping   bool
	wakeAt     time.Duration
	watchdog   watchdog
}

// New returns a Fleet, or an error that names what is wrong with cfg.
func New(cfg Config) (*Fleet, error) {
	given := cfg
	cfg, err := given.resolved()
	if err != nil {
		return nil, err
	}
	f := &Fleet{
		cfg:       cfg,
		simulated: cfg.simulated(),
		cores:     given.cores(cfg.Workers),
		quiet:     make(chan struct{}),
		ended:     make(chan struct{}),
		queue:     newQueue(),
		waiters:   map[*Loop]chan struct{}{},
		apart:     map[*Loop]struct{}{},
	}
	f.idle.L = &f.mu
	if cfg.Clock == nil {
		system := clock.NewSystem()
		f.cfg.Clock, f.ownClock = system, system
	}
	f.mu.clock = f.cfg.Clock
	return f, nil
}

// Run ticks the loops until ctx ends or [Fleet.Shutdown] is called, and returns
// the context's error or nil. Either way it stops every loop, then waits for the
// running ticks, unless a Shutdown gives up on them. A fleet runs once.
//
// On a simulated clock, Run also ends when no tick or event is left to come. If an
// event panics between ticks, the fleet stops and Run panics with the same value.
func (f *Fleet) Run(ctx context.Context) error {
	if err := f.start(ctx); err != nil {
		return err
	}
	select {
	case <-f.ended:
	case <-ctx.Done():
		if f.simulated {
			f.cfg.Clock.Wake() // the worker closes the fleet, at the same point in every run
		} else {
			f.beginShutdown()
		}
		<-f.ended
	}
	f.mu.Lock()
	failure := f.failure
	f.mu.Unlock()
	if failure != nil {
		failure()
	}
	return ctx.Err()
}

func (f *Fleet) start(ctx context.Context) error {
	done, origin := ctx.Done(), f.cfg.Clock.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed:
		return ErrClosed
	case f.running:
		return errors.New("fleet: already running")
	}
	f.running, f.ctxDone = true, done
	f.mu.start(origin)
	for range f.cfg.Workers {
		f.hire()
	}
	return nil
}

// Shutdown stops every loop and waits for the running ticks. If ctx ends first,
// it returns an error that wraps the context's and names loops still in a tick.
//
// A tick that called Shutdown would wait for itself: cancel Run's context instead.
func (f *Fleet) Shutdown(ctx context.Context) error {
	f.beginShutdown()
	select {
	case <-f.quiet:
		return nil
	case <-ctx.Done():
	}

	cause := ctx.Err()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.claimed == 0 {
		return nil
	}
	closeOnce(f.ended)
	const named = 8
	names := f.ticking()
	return fmt.Errorf("fleet: gave up on %d running ticks, in loops such as %q: %w", len(names), names[:min(len(names), named)], cause)
}

func (f *Fleet) beginShutdown() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
}

// ticking returns the names of the loops that are in a turn, in order.
func (f *Fleet) ticking() (names []string) {
	for l := range f.apart {
		names = append(names, l.name)
	}
	for _, w := range f.crew {
		if len(w.batch) > 0 {
			names = append(names, w.batch[w.cursor.Load()].loop.name)
		}
	}
	slices.Sort(names)
	return names
}

// Now returns the fleet's time, which [Tick.Due] is on. It is zero until Run is
// called, and never goes back.
func (f *Fleet) Now() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now()
}

// now returns the fleet's time when its lock was taken.
func (f *Fleet) now() time.Duration { return time.Duration(f.mu.latest.Load()) }

func (f *Fleet) close() {
	if f.closed {
		return
	}
	f.closed = true
	f.queue = queue{}
	f.books.loops, f.books.paused, f.books.demand = 0, 0, 0
	for l := range f.waiters {
		f.notifyDone(l)
	}
	for l := range f.apart {
		l.halt()
	}
	for _, w := range f.crew {
		for i := range w.batch {
			w.batch[i].loop.halt()
		}
	}
	f.idle.Broadcast()
	if f.sleeping {
		f.mu.wakeOnUnlock()
	}
	f.settle()
}

// settle moves a closed fleet towards its end.
func (f *Fleet) settle() {
	if !f.closed || f.claimed > 0 {
		return
	}
	f.disarmWatchdog()
	closeOnce(f.quiet)
	if f.goroutines == 0 {
		closeOnce(f.ended)
	}
}

// leave is the last act of each of the fleet's goroutines.
func (f *Fleet) leave() {
	f.goroutines--
	if f.closed && !f.sleeping && f.ownClock != nil {
		_ = f.ownClock.Close() // only a timer: nothing can be lost
	}
	f.settle()
}

func closeOnce(c chan struct{}) {
	if !isClosed(c) {
		close(c)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
