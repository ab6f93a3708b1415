package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet/internal/load"
	"github.com/takt/takt/fleet/internal/owner"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
	"github.com/takt/takt/internal/sys/timekind"
)

// ErrClosed is returned by a fleet that has been shut down or whose Run has ended.
var ErrClosed = errors.New("fleet: closed")

// Fleet runs loops on a few workers. Its methods are safe from any goroutine.
type Fleet struct {
	ownerSlot //nolint:unused // package owner uses its method

	cfg      Config
	timeKind timekind.Kind
	ownClock io.Closer     // nil if the clock is the user's
	quiet    chan struct{} // closed once the fleet is closed and every loop has ended
	ended    chan struct{} // closed when Run may return
	drained  chan struct{}

	// mu guards what follows, and every Loop. No code of the user's runs under it.
	// Unexported methods need it held, unless they say otherwise.
	mu        workers.Mutex
	pool      *workers.Pool[turn]
	schedule  *schedule.Schedule[*Loop]
	books     *load.Books
	incidents incidentLog
	loops     []*Loop // all that have not ended
	latest    request // of Add or Admit

	ctxDone          <-chan struct{} // of Run's context
	draining, closed bool
	failure          func() // repeats, on Run's goroutine, a panic that came from outside a turn
}

// ownerSlot keeps the embedded field out of the API.
type ownerSlot = owner.Slot //nolint:unused // package owner uses its method

// New returns a Fleet, or an error that names what is wrong with cfg.
func New(cfg Config) (*Fleet, error) {
	given := cfg
	cfg, err := given.resolved()
	if err != nil {
		return nil, err
	}
	cores := given.cores(cfg.Workers)
	f := &Fleet{
		cfg:      cfg,
		timeKind: timekind.Of(cfg.Clock),
		quiet:    make(chan struct{}),
		ended:    make(chan struct{}),
		drained:  make(chan struct{}),
		schedule: schedule.New[*Loop](cores),
		books:    load.New(cores),
	}
	f.mu.Clock = cfg.Clock
	if cfg.Clock == nil {
		system := clock.NewSystem()
		f.mu.Clock, f.ownClock = system, system
	}
	f.pool = workers.New(workers.Config{
		Workers: cfg.Workers, MaxDetached: cfg.MaxBlocked, Slow: cfg.SlowTick, Time: f.timeKind, MayNap: cfg.Clock == nil,
	}, &f.mu, source{f})
	return f, nil
}

// Run ticks the loops until ctx ends or [Fleet.Shutdown] is called, and returns
// the context's error or nil. Either way it stops every loop, then waits for the
// running ticks, calls and OnStop hooks, unless a Shutdown gives up on them. A fleet runs once.
//
// On a simulated clock, Run also ends when no tick or event is left to come. If an
// event panics between ticks, the fleet stops and Run panics with the same value.
func (f *Fleet) Run(ctx context.Context) error {
	timekind.WakeOn(f.mu.Clock, ctx.Done())
	if err := f.start(ctx); err != nil {
		return err
	}
	select {
	case <-f.ended:
	case <-ctx.Done():
		if f.timeKind == timekind.Simulated {
			f.mu.Clock.Wake() // the worker closes the fleet, at the same point in every run
		} else {
			f.mu.Lock()
			f.close()
			f.mu.Unlock()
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

// start takes the lock.
func (f *Fleet) start(ctx context.Context) error {
	done, origin := ctx.Done(), f.mu.Clock.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed:
		return ErrClosed
	case f.pool.Started():
		return errors.New("fleet: already running")
	}
	f.ctxDone = done
	f.pool.Start(origin)
	return nil
}

// Shutdown stops every loop, and waits for the running ticks, the accepted calls and
// the OnStop hooks. If ctx ends first, it returns an error that wraps the context's
// and names loops that have not ended.
//
// Called from a tick or a posted function, it stops every loop and returns [ErrOwnTurn].
func (f *Fleet) Shutdown(ctx context.Context) error {
	if err := f.beginShutdown(); err != nil {
		return err
	}
	select {
	case <-f.quiet:
		return nil
	case <-ctx.Done():
		return f.giveUp(ctx.Err())
	}
}

// beginShutdown takes the lock.
func (f *Fleet) beginShutdown() error {
	origin := f.mu.Clock.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
	if err := f.refuseOwnTurn(); err != nil {
		return err
	}
	for _, l := range slices.Clone(f.loops) {
		l.serveIfSimulated()
	}
	if !f.pool.Started() { // the loops' calls and hooks need workers
		f.pool.Start(origin)
	}
	return nil
}

// refuseOwnTurn returns an error if the caller is a tick or a posted function, which cannot wait for every loop to end.
func (f *Fleet) refuseOwnTurn() error {
	for job := range f.pool.Running() {
		if job.Task.loop != nil && job.IsCaller() {
			return job.Task.loop.ownTurnError()
		}
	}
	return nil
}

// giveUp takes the lock.
func (f *Fleet) giveUp(cause error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.loops) == 0 {
		return nil
	}
	closeOnce(f.ended)
	const named = 8
	var names []string
	for _, l := range f.loops {
		if l.job != nil {
			names = append(names, l.name)
		}
	}
	slices.Sort(names)
	return fmt.Errorf("fleet: gave up on %d loops; %d are in a tick or a call, such as %q: %w",
		len(f.loops), len(names), names[:min(len(names), named)], cause)
}

// Now returns the fleet's time, which [Tick.Due] is on. It is zero until Run is
// called, and never goes back.
func (f *Fleet) Now() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.mu.Now()
}

func (f *Fleet) close() {
	if f.closed {
		return
	}
	f.closed = true
	for _, l := range slices.Clone(f.loops) {
		l.stop(ErrClosed)
	}
	f.pool.Close()
	f.noteQuiet()
}

// noteQuiet releases the callers of Shutdown and Drained, once the last loop of a closed fleet has ended.
func (f *Fleet) noteQuiet() {
	if f.closed && len(f.loops) == 0 {
		closeOnce(f.quiet)
		closeOnce(f.drained)
	}
}

func (f source) Halt(failure func()) {
	f.failure = failure
	f.close()
}

func (f source) Done() {
	if f.ownClock != nil {
		_ = f.ownClock.Close() // only a timer: nothing can be lost
	}
	closeOnce(f.ended)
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
