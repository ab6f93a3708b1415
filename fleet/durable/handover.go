package durable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/fleet"
)

// This file is the hand-over. A server that is leaving suspends its matches, and releases them in the store for the others to claim.
//
// Players see a freeze from a match's suspension until its claim. To keep the freeze short, the server first announces that it is
// leaving, so that the others poll the store often. It then releases its matches in groups, no faster than the others claim them.

const (
	handOverGroupSize = 128
	// hungAfter is how long a server that is leaving waits for a tick.
	hungAfter = 5 * time.Second
	// If a group has made no progress for this long, the next groups do not wait for it.
	patience = 100 * time.Millisecond
	// pollEvery is how often servers look at the waiting matches during a hand-over.
	pollEvery = 10 * time.Millisecond
)

// handOverAll releases every match. During a drain it releases only the matches that other servers have
// room for, and the rest play on. Once stopping has ended, it releases the rest too.
func (h *Host[G]) handOverAll(ctx, stopping context.Context) error {
	h.mu.Lock()
	h.lease.leaving.Store(true) // under the lock, so that addKeeper adds none afterwards
	h.mu.Unlock()
	go func() { _ = h.fleet.Drain(ctx, nil) }() // it only closes the fleet to new matches, and ends when Run does
	keepers := h.allKeepers()
	if len(keepers) == 0 {
		return nil
	}
	h.announceLeaving(ctx)
	staying, wasFirst := slices.Clone(keepers), false
	for len(staying) > 0 && stopping.Err() == nil {
		// In a deploy many servers may drain at once. They take turns, or each would count on the same free room.
		v := h.lease.view.Load()
		if v.firstToLeave && wasFirst {
			count := countThatFit(staying, v.rooms)
			h.handOverInGroups(ctx, staying[:count])
			staying = staying[count:]
		}
		if staying, wasFirst = slices.DeleteFunc(staying, (*keeper[G]).isDone), v.firstToLeave; len(staying) > 0 {
			sleep(stopping, 3*h.lease.round) // for the others to say how much room is left
		}
	}
	h.handOverInGroups(ctx, staying)
	return outcomeOf(ctx, keepers)
}

// countThatFit returns how many of these matches, from the first, the other servers have room for.
func countThatFit[G any](keepers []*keeper[G], rooms []time.Duration) int {
	rooms = slices.Clone(rooms)
	for i, k := range keepers {
		work := max(time.Duration(k.work.Load()), 1)
		server := slices.IndexFunc(rooms, func(room time.Duration) bool { return room >= work })
		if server < 0 {
			return i
		}
		rooms[server] -= work
	}
	return len(keepers)
}

func (h *Host[G]) handOverInGroups(ctx context.Context, keepers []*keeper[G]) {
	paced := len(h.lease.view.Load().rooms) > 0
	for group := range slices.Chunk(keepers, handOverGroupSize) {
		for _, k := range group {
			signal(k.leave)
		}
		awaitAll(group, time.After(patience))
		paced = paced && h.awaitClaims(ctx)
	}
}

// announceLeaving waits until the other servers know. In an outage the matches play on meanwhile.
func (h *Host[G]) announceLeaving(ctx context.Context) {
	signal(h.lease.hurry)
	for !h.lease.view.Load().announced {
		if !sleep(ctx, pollEvery) {
			return
		}
	}
	if len(h.lease.view.Load().rooms) > 0 {
		sleep(ctx, h.lease.round+pollEvery)
	}
}

// awaitClaims waits until at most one group of matches is unclaimed. It reports false if the other servers are not claiming, as when they are full.
func (h *Host[G]) awaitClaims(ctx context.Context) bool {
	fewest, progressAt := -1, time.Now()
	for time.Since(progressAt) < patience {
		waiting, err := h.store.List(ctx, waitingOwner)
		if err != nil || len(waiting) <= handOverGroupSize {
			return err == nil
		}
		if len(waiting) != fewest {
			fewest, progressAt = len(waiting), time.Now()
		}
		sleep(ctx, pollEvery)
	}
	return false
}

func (k *keeper[G]) isDone() bool {
	select {
	case <-k.done:
		return true
	default:
		return false
	}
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

// outcomeOf waits for the keepers, and returns one error for all the matches that were not handed over cleanly.
func outcomeOf[G any](ctx context.Context, keepers []*keeper[G]) error {
	awaitAll(keepers, ctx.Done())
	var failures []error
	for _, k := range keepers {
		if !k.isDone() {
			failures = append(failures, fmt.Errorf("%q: %w", k.id, context.Cause(ctx)))
		} else if k.outcome != nil {
			failures = append(failures, fmt.Errorf("%q: %w", k.id, k.outcome))
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("durable: %d of %d matches were not handed on as they stood, such as %w", len(failures), len(keepers), failures[0])
}

// handOver suspends the match between two ticks, and releases it.
func (k *keeper[G]) handOver(ctx context.Context, loop *fleet.Loop) error {
	limited, cancel := context.WithTimeout(ctx, hungAfter)
	defer cancel()
	resume, err := loop.Suspend(limited)
	if errors.Is(err, fleet.ErrStopped) {
		select {
		case <-loop.Done():
			signal(k.leave) // for deliver, if Ended fails
			return k.handleStop(ctx, loop)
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
