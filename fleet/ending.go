package fleet

import (
	"time"

	"github.com/takt/takt"
)

// Stop ends the loop for good. A tick in progress runs to its end, then the functions
// that Post and Call have accepted, then [LoopConfig.OnStop]. [Loop.Done] says when
// all that is over.
func (l *Loop) Stop() { l.stop(takt.ErrStop) }

func (l *Loop) stop(reason error) {
	l.control(func(time.Duration) { l.markStopped(reason) })
}

// stopForFailure takes the place of a clean reason, or OnStop might save a half-changed match.
func (l *Loop) stopForFailure(reason error) {
	l.stop(reason)
	x := l.extra()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !x.final {
		x.reason, x.final = reason, true
	}
}

// markStopped needs both the loop's lock and the fleet's.
func (l *Loop) markStopped(reason error) {
	b, x := &l.fleet.books, l.extra()
	l.skipSlept(l.fleet.now())
	l.stopped, x.reason = true, reason
	b.loops--
	b.demand -= int64(l.share)
	b.casualWork.add(-x.casualWork.at(l.fleet.now()), l.fleet.now())
	l.share, x.casualWork = 0, decaying{}
	if l.paused {
		b.paused--
	}
	if l.asleep {
		b.countSleep(false)
	}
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
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopped {
		return nil
	}
	return l.extra().reason
}

// Done returns a channel that is closed when the loop has stopped, for whatever reason,
// and its last tick, its last call and its [LoopConfig.OnStop] have returned. The match's
// state is then free to use.
func (l *Loop) Done() <-chan struct{} {
	f, x := l.fleet, l.extra()
	f.mu.Lock()
	defer f.mu.Unlock()
	if x.done == nil {
		x.done = make(chan struct{})
		if l.place == ended {
			close(x.done)
		}
	}
	return x.done
}

// end forgets a stopped loop that has nothing left to run.
func (f *Fleet) end(l *Loop) {
	l.place = ended
	last := len(f.loops) - 1
	moved := f.loops[last]
	f.loops[l.member], moved.member = moved, l.member
	f.loops[last], f.loops = nil, f.loops[:last]
	if done := l.extra().done; done != nil {
		close(done)
	}
	f.settle()
}
