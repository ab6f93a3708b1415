package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/ring"
	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/oncpu"
	"github.com/takt/takt/internal/sys/timekind"
)

// ErrClosed is returned by a fleet that has been shut down or whose Run has ended.
var ErrClosed = errors.New("fleet: closed")

// Fleet runs loops on a few workers. Its methods are safe from any goroutine.
type Fleet struct {
	cfg      Config
	timeKind timekind.Kind
	cores    float64       // what the load is a share of
	ownClock io.Closer     // nil if the clock is the user's
	quiet    chan struct{} // closed once the fleet is closed and every loop has ended
	ended    chan struct{} // closed when Run may return
	drained  chan struct{}
	threads  *oncpu.Threads // nil if blocking cannot be told from work by the CPU time

	doubt        doubt
	refusedCalls atomic.Int64
	callWaits    sharedTimes

	// mu guards what follows. It is taken once a batch, never held during a tick,
	// and comes before any Loop's.
	mu       clockLock
	running  bool
	ctxDone  <-chan struct{} // of Run's context
	closed   bool
	draining bool
	failure  func()  // repeats, on Run's goroutine, a panic that came from outside a tick
	loops    []*Loop // all that have not ended
	agenda   agenda
	phases   phases
	books    books
	trouble  trouble

	crew       crew
	watchdog   watchdog
	reports    reportLimit
	incidents  ring.Ring[Incident]
	goroutines int
}

// New returns a Fleet, or an error that names what is wrong with cfg.
func New(cfg Config) (*Fleet, error) {
	given := cfg
	cfg, err := given.resolved()
	if err != nil {
		return nil, err
	}
	f := &Fleet{
		cfg:      cfg,
		timeKind: timekind.Of(cfg.Clock),
		cores:    given.cores(cfg.Workers),
		quiet:    make(chan struct{}),
		ended:    make(chan struct{}),
		drained:  make(chan struct{}),
	}
	f.agenda.isolation.limit = math.MaxFloat32
	f.crew.idle.L, f.watchdog.at, f.watchdog.apartAt = &f.mu, never, never
	if f.timeKind == timekind.Actual && oncpu.Available() {
		f.threads = new(oncpu.Threads)
	}
	if cfg.Clock == nil {
		system := clock.NewSystem()
		f.cfg.Clock, f.ownClock = system, system
		if f.timeKind == timekind.Actual && nap.Preemptible() {
			f.crew.mostNapping = min(cfg.Workers, runtime.GOMAXPROCS(0)) - 1
			f.mu.spins = f.crew.mostNapping > 0
		}
	}
	f.mu.clock = f.cfg.Clock
	return f, nil
}

// Run ticks the loops until ctx ends or [Fleet.Shutdown] is called, and returns
// the context's error or nil. Either way it stops every loop, then waits for the
// running ticks, calls and OnStop hooks, unless a Shutdown gives up on them. A fleet runs once.
//
// On a simulated clock, Run also ends when no tick or event is left to come. If an
// event panics between ticks, the fleet stops and Run panics with the same value.
func (f *Fleet) Run(ctx context.Context) error {
	timekind.WakeOn(f.cfg.Clock, ctx.Done())
	if err := f.start(ctx); err != nil {
		return err
	}
	select {
	case <-f.ended:
	case <-ctx.Done():
		if f.timeKind == timekind.Simulated {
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
	f.hire()
	return nil
}

// Shutdown stops every loop, and waits for the running ticks, the accepted calls and
// the OnStop hooks. If ctx ends first, it returns an error that wraps the context's
// and names loops that have not ended.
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
	if len(f.loops) == 0 {
		return nil
	}
	closeOnce(f.ended)
	const named = 8
	var names []string
	for _, l := range f.loops {
		if l.place == claimed {
			names = append(names, l.name)
		}
	}
	slices.Sort(names)
	return fmt.Errorf("fleet: gave up on %d loops; %d are in a tick or a call, such as %q: %w",
		len(f.loops), len(names), names[:min(len(names), named)], cause)
}

func (f *Fleet) beginShutdown() {
	origin := f.cfg.Clock.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
	if !f.running && len(f.loops) > 0 { // their calls and hooks need workers
		f.running = true
		f.mu.start(origin)
	}
	f.rouse(f.now())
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
	for _, l := range slices.Clone(f.loops) {
		f.control(l, func(time.Duration) { l.markStopped(ErrClosed) })
	}
	f.dismissIdle()
	f.settle()
}

// settle moves a closed fleet towards its end.
func (f *Fleet) settle() {
	if !f.closed || len(f.loops) > 0 {
		return
	}
	f.disarmWatchdog()
	closeOnce(f.quiet)
	closeOnce(f.drained)
	if f.goroutines == 0 {
		closeOnce(f.ended)
	}
}

// leave is the last act of each of the fleet's goroutines.
func (f *Fleet) leave() {
	f.goroutines--
	if f.closed && !f.crew.sleeping && f.ownClock != nil {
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
