package durable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/fleet"
)

// This file is how a server leaves. It suspends its matches, and releases them in the store for the others to claim.
//
// A match stands still from its suspension until its claim. To keep that short, the server first announces that it is
// leaving, so that the others look often. It then releases a lot at a time, and no faster than they are claimed.

const (
	handOnLot = 128
	// hungAfter is how long a server that is leaving waits for a tick.
	hungAfter = 5 * time.Second
	// If a lot has made no progress for patience, the rest do not wait for it.
	patience = 100 * time.Millisecond
	// pollEvery is how often servers look at the waiting matches during a hand-over.
	pollEvery = 10 * time.Millisecond
)

func (h *Host[G]) handOnAll(ctx context.Context) error {
	h.mu.Lock()
	h.lease.leaving.Store(true) // under the lock, so that no keeper is enlisted afterwards
	h.mu.Unlock()
	go func() { _ = h.fleet.Drain(ctx, nil) }() // it only closes the fleet to new matches, and ends when Run does
	keepers := h.allKeepers()
	if len(keepers) == 0 {
		return nil
	}
	paced := h.announceLeaving(ctx)
	for lot := range slices.Chunk(keepers, handOnLot) {
		for _, k := range lot {
			signal(k.leave)
		}
		awaitAll(lot, time.After(patience))
		paced = paced && h.awaitClaims(ctx)
	}
	return outcomeOf(ctx, keepers)
}

// announceLeaving waits until the other servers know, and reports whether there are any. In an outage the matches play on meanwhile.
func (h *Host[G]) announceLeaving(ctx context.Context) (hasPeers bool) {
	signal(h.lease.hurry)
	for !h.lease.view.Load().announced {
		if !sleep(ctx, pollEvery) {
			return false
		}
	}
	return h.lease.view.Load().living > 0 && sleep(ctx, h.lease.round+pollEvery)
}

// awaitClaims waits until at most a lot is waiting. It reports false if the others are not claiming, as when they are full.
func (h *Host[G]) awaitClaims(ctx context.Context) bool {
	fewest, progressAt := -1, time.Now()
	for time.Since(progressAt) < patience {
		waiting, err := h.store.List(ctx, waitingOwner)
		if err != nil || len(waiting) <= handOnLot {
			return err == nil
		}
		if len(waiting) != fewest {
			fewest, progressAt = len(waiting), time.Now()
		}
		sleep(ctx, pollEvery)
	}
	return false
}

func awaitAll[G, T any](keepers []*keeper[G], limit <-chan T) {
	for _, k := range keepers {
		select {
		case <-k.done:
		case <-limit:
			return
		}
	}
}

// outcomeOf waits for the keepers, and sums up those that did not leave cleanly.
func outcomeOf[G any](ctx context.Context, keepers []*keeper[G]) error {
	awaitAll(keepers, ctx.Done())
	var failures []error
	for _, k := range keepers {
		select {
		case <-k.done:
			if k.outcome != nil {
				failures = append(failures, fmt.Errorf("%q: %w", k.id, k.outcome))
			}
		default:
			failures = append(failures, fmt.Errorf("%q: %w", k.id, context.Cause(ctx)))
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("durable: %d of %d matches were not handed on as they stood, such as %w", len(failures), len(keepers), failures[0])
}

// handOn suspends the match between two ticks, and releases it.
func (k *keeper[G]) handOn(ctx context.Context, loop *fleet.Loop) error {
	limited, cancel := context.WithTimeout(ctx, hungAfter)
	defer cancel()
	resume, err := loop.Suspend(limited)
	if errors.Is(err, fleet.ErrStopped) {
		select {
		case <-loop.Done():
			signal(k.leave) // for deliver, if Ended fails
			return k.settle(ctx, loop)
		case <-limited.Done():
		}
	}
	if err != nil {
		k.abandon(loop)
		return k.goBack(ctx, fmt.Errorf("it is hung: %w", err))
	}
	state, err := encodeState(k.match.Swap(nil).State)
	if err != nil {
		return k.goBack(ctx, fmt.Errorf("it cannot be saved: %w", err))
	}
	k.setCheckpoint(checkpoint{resume, state})
	return k.release(ctx)
}
