package durable

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
)

// This file is what a keeper does once its match's loop has stopped.

// handleStop stores the result of a loop that the game has ended. If the loop stopped for another reason, the match goes back to its last checkpoint.
func (k *keeper[G]) handleStop(ctx context.Context, loop *fleet.Loop) error {
	state := k.match.Swap(nil).State
	switch reason := loop.Err(); {
	case errors.Is(reason, takt.ErrStop):
		return k.finish(ctx, state)
	case errors.Is(reason, fleet.ErrClosed), errors.Is(reason, fleet.ErrSuspended):
		return k.goBack(ctx, fmt.Errorf("its loop was stopped behind the host's back: %w", reason))
	default:
		return k.fail(ctx, reason)
	}
}

// fail treats a failed tick as a small crash. The state may be half changed, so the match starts again from its last checkpoint.
func (k *keeper[G]) fail(ctx context.Context, reason error) error {
	k.head.Strikes += strikesForFailure
	return k.goBack(ctx, reason)
}

// goBack releases the match as it was at its last checkpoint.
func (k *keeper[G]) goBack(ctx context.Context, reason error) error {
	reason = fmt.Errorf("it goes back to its last checkpoint: %w", reason)
	k.report(reason)
	return errors.Join(reason, k.release(ctx))
}

// finish stores a match's final state. The store accepts that write only from the owner, so a match has only one final state.
func (k *keeper[G]) finish(ctx context.Context, state *G) error {
	final, err := encodeState(state)
	if err != nil {
		return k.fail(ctx, fmt.Errorf("its final state cannot be saved: %w", err))
	}
	if loss := findLoss(state); loss != nil {
		k.report(fmt.Errorf("a part of its final state is not saved: %w", loss))
	}
	k.head.Phase = ended
	k.setCheckpoint(checkpoint{state: final})
	if err := k.write(ctx, k.host.name); err != nil {
		return k.noteTakeover(err)
	}
	return k.deliver(ctx)
}

// deliver gives a stored result to [Config.Ended] until that succeeds, and then deletes it.
func (k *keeper[G]) deliver(ctx context.Context) error {
	const firstPause, longestPause = 250 * time.Millisecond, 10 * time.Second
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := k.callEnded(ctx)
		if err == nil {
			return k.delete(ctx)
		}
		k.report(fmt.Errorf("its result will be tried again, since Ended failed: %w", err))
		select {
		case <-time.After(pause):
		case <-k.leave:
			return k.release(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := k.write(ctx, k.host.name); err != nil { // the store may have lost it, or another server have it
			return k.noteTakeover(err)
		}
	}
}

// callEnded decodes the stored state for each call, so that Ended gets the same state every time, even if an earlier call changed its copy.
func (k *keeper[G]) callEnded(ctx context.Context) (err error) {
	defer catchPanic(&err)
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	final, err := decodeState[G](k.head, k.last.state, k.host.cfg.StateVersion)
	if err != nil {
		return err
	}
	return k.host.cfg.Ended(ctx, k.id, final)
}
