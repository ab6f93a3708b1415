package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/internal/sys/timekind"
)

// ErrSuspended is the reason of a loop that [Loop.Suspend] has stopped.
var ErrSuspended = errors.New("fleet: suspended")

// Suspend stops the loop between two ticks, and returns its time as versioned JSON, for
// [LoopConfig.Resume] in this fleet or another. Functions that have been posted run first, and later ones
// are refused. Then OnStop is called with [ErrSuspended], and the match's state is free to save.
//
// If ctx ends before the loop has stopped, it goes on as it was, and there is no state. If ctx
// ends during OnStop, the state is returned with an error that wraps [ErrUnfinished].
func (l *Loop) Suspend(ctx context.Context) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	saved := l.suspendIf(l.isIdle) // an idle loop needs no worker
	if saved == nil {
		err := l.call(ctx, match.Letter{Kind: match.Suspension, Run: func() { saved = l.suspendIf(l.isRunning) }})
		if errors.Is(err, ErrUnfinished) { // it has begun, and does not block
			<-l.Done()
		} else if err != nil {
			return nil, err
		}
	}
	if saved == nil {
		return nil, l.stoppedError(l.Err())
	}

	text, err := json.Marshal(saved)
	select {
	case <-l.Done():
	case <-ctx.Done():
		if !isClosed(l.Done()) {
			err = fmt.Errorf("%w: %w", ErrUnfinished, ctx.Err())
		}
	}
	return text, err
}

func (l *Loop) isRunning() bool { return !l.stopped() }

func (l *Loop) isIdle() bool { return l.isRunning() && l.job == nil && l.mailbox.Len() == 0 }

// suspendIf takes the lock. It returns nil, and does nothing, unless the condition holds.
func (l *Loop) suspendIf(condition func() bool) *match.Saved {
	wall := l.fleet.wallTime()
	now := l.lock()
	defer l.unlock()
	if !condition() {
		return nil
	}
	saved := l.clock.Save(now, wall, l.savedCost())
	l.clock.Suspend()
	l.stop(ErrSuspended)
	l.serveIfSimulated()
	l.fleet.pool.Rouse()
	return saved
}

// Checkpoint saves a match that goes on running. Between two ticks it calls save, which returns the game's own
// state. With that it returns the loop's time at the same moment, as [Loop.Suspend] would, for [LoopConfig.Resume].
//
// It waits as [Loop.Call] does, and a full mailbox does not refuse it. The match waits for save, so write the
// result to its store afterwards. With an error, which may be that of save, there is no state.
func (l *Loop) Checkpoint(ctx context.Context, save func() ([]byte, error)) (resume json.RawMessage, game []byte, err error) {
	if save == nil {
		return nil, nil, errNilFunction
	}
	var taken struct {
		game  []byte
		saved *match.Saved
		err   error
	}
	err = l.call(ctx, match.Letter{Kind: match.Checkpoint, Run: func() {
		if taken.game, taken.err = save(); taken.err == nil {
			taken.saved, taken.err = l.saveTime()
		}
	}})
	if err != nil {
		return nil, nil, err
	}
	if taken.err != nil {
		return nil, nil, taken.err
	}
	resume, err = json.Marshal(taken.saved)
	return resume, taken.game, err
}

// saveTime takes the lock. It refuses a match that has stopped, which a checkpoint would bring back to life.
func (l *Loop) saveTime() (*match.Saved, error) {
	wall := l.fleet.wallTime()
	now := l.lock()
	defer l.unlock()
	if l.stopped() {
		return nil, l.stoppedError(l.ending.reason)
	}
	return l.clock.Save(now, wall, l.savedCost()), nil
}

// savedCost returns zero if the loop's cost is only a guess, which the next fleet would take for a measurement.
func (l *Loop) savedCost() time.Duration {
	if !l.account.Known() {
		return 0
	}
	return l.account.Cost()
}

// restore starts a new loop's time from a saved one.
func (l *Loop) restore(saved *match.Saved, wall int64, maxBacklog time.Duration) {
	f, now := l.fleet, l.fleet.mu.Now()
	l.clock = saved.Restore(now, wall, maxBacklog)
	f.books.DroppedTicks += l.clock.Dropped()
	if l.audience != nil {
		l.audience.resumedAt = l.clock.Opening()
		l.audience.expect()
	}
}

// wallTime is what two fleets have in common, in nanoseconds. In a simulation that is the simulated clock. It must be called without the lock.
func (f *Fleet) wallTime() int64 {
	if f.timeKind == timekind.Simulated {
		return int64(f.mu.Clock.Now())
	}
	return time.Now().UnixNano()
}
