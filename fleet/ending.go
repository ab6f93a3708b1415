package fleet

import (
	"context"
	"errors"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/schedule"
)

// ending is how a loop stops and then ends. It has ended once its last letter and its OnStop have run.
type ending struct {
	reason  error       // nil until it stops
	onStop  func(error) // nil once it has been called
	final   bool        // reason is a failure, or OnStop has been given it
	ended   bool
	index   int32    // in Fleet.loops, until it has ended
	signals *signals // nil until one is asked for
}

// signals tell the user of a loop's end. Each is made when it is first asked for.
type signals struct {
	done   chan struct{}
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (e *ending) needSignals() *signals {
	if e.signals == nil {
		e.signals = new(signals)
	}
	return e.signals
}

func (l *Loop) stopped() bool { return l.clock.Stopped() }

// Stop ends the loop for good. A tick in progress runs to its end, then the functions
// that Post and Call have accepted, then [LoopConfig.OnStop]. [Loop.Done] says when
// all that is over.
func (l *Loop) Stop() { l.stopWith(takt.ErrStop) }

// stopWith takes the lock.
func (l *Loop) stopWith(reason error) {
	l.lock()
	defer l.unlock()
	l.stop(reason)
	l.fleet.pool.Rouse()
}

func (l *Loop) stop(reason error) {
	if l.stopped() {
		return
	}
	f, now := l.fleet, l.fleet.mu.Now()
	l.recall()
	l.clock.Stop(now)
	l.ending.reason = reason
	if s := l.ending.signals; s != nil && s.cancel != nil {
		s.cancel(reason)
	}
	f.books.Close(&l.account, now)
	f.schedule.Weigh(&l.entry, schedule.Cost{})
	l.reschedule(now)
}

// wasCancelled takes the lock. It reports whether a tick's error only passes on that [Loop.Context] has ended.
func (l *Loop) wasCancelled(err error) bool {
	reason := l.Err()
	return reason != nil && (errors.Is(err, context.Canceled) || errors.Is(err, reason))
}

// stopForFailure stops the loop, and replaces a clean reason if it had stopped already.
// Told of a clean stop, OnStop might save a half-changed match.
func (l *Loop) stopForFailure(reason error) {
	l.stop(reason)
	if !l.ending.final {
		l.ending.reason, l.ending.final = reason, true
	}
}

// end forgets a stopped loop that has nothing left to run.
func (l *Loop) end() {
	if l.ending.ended {
		return
	}
	l.ending.ended = true
	l.tick, l.audience = nil, nil // an incident keeps its loop, which must not keep the whole match
	f, last := l.fleet, len(l.fleet.loops)-1
	moved := f.loops[last]
	f.loops[l.ending.index], moved.ending.index = moved, l.ending.index
	f.loops[last], f.loops = nil, f.loops[:last]
	if s := l.ending.signals; s != nil && s.done != nil {
		close(s.done)
	}
	f.noteQuiet()
}

// Err returns why the loop has stopped, or nil if it has not:
//
//   - [takt.ErrStop], after Stop
//   - the error that a tick returned, which may be or wrap takt.ErrStop
//   - the [Incident.Err] of a panic
//   - [ErrSuspended], after Suspend
//   - [ErrClosed], if the fleet ended first
//
// If a tick or a posted function fails after Stop or Shutdown, that becomes the reason.
func (l *Loop) Err() error {
	l.lock()
	defer l.unlock()
	return l.ending.reason
}

// Context returns a context that is cancelled as soon as the loop is stopped or its fleet shut down, with the
// reason as its cause. Give it to what a tick waits for, such as a query, so that the wait does not hold up
// a shutdown. A tick that returns that wait's error has not failed.
//
// It is already cancelled in OnStop. On a nil Loop, as in a replay, it is never cancelled.
func (l *Loop) Context() context.Context {
	if l == nil {
		return context.Background()
	}
	l.lock()
	defer l.unlock()
	s := l.ending.needSignals()
	if s.ctx == nil {
		s.ctx, s.cancel = context.WithCancelCause(context.Background())
		if l.stopped() {
			s.cancel(l.ending.reason)
		}
	}
	return s.ctx
}

// Done returns a channel that is closed when the loop has stopped, for whatever reason,
// and its last tick, its last call and its [LoopConfig.OnStop] have returned. The match's
// state is then free to use.
func (l *Loop) Done() <-chan struct{} {
	l.lock()
	defer l.unlock()
	s := l.ending.needSignals()
	if s.done == nil {
		s.done = make(chan struct{})
		if l.ending.ended {
			close(s.done)
		}
	}
	return s.done
}
