package durable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/owner"
)

// keeper looks after one match on this server. Its goroutine makes every write to the match's record.
type keeper[G any] struct {
	host    *Host[G]
	id, key string
	serial  int64

	// Shared with the host.
	match     atomic.Pointer[Match[G]] // nil unless it is playing here
	savedAt   atomic.Int64             // the time, since the host began, of the state that the store has
	work      atomic.Int64             // the nanoseconds of work that the match asks for in a second
	abandoned atomic.Bool              // the host has stopped the loop, and not the game
	unlisted  chan struct{}            // signalled if the store does not list the match as this server's
	leave     chan struct{}            // signalled when the match is to be handed over
	done      chan struct{}
	outcome   error // may be read once done is closed

	// The record, as the store has it or is about to.
	head       matchHead
	last       checkpoint
	version    string
	generation string

	startedAt time.Time
	reserved  time.Duration // the loop's Reserve
	saves     int64
	unsavable bool // the latest checkpoint failed
	idle      bool // the latest checkpoint found the match paused or asleep, and as the store has it
}

const (
	// saveEvery leaves 100 ms for the write, so that a crash loses under a second.
	saveEvery = 900 * time.Millisecond
	// Matches save in groups, so that a group shares one wake-up and one batch of writes. Groups of 80 take a third less CPU than groups of 20.
	saveGroup = 80
	// Create checks that JSON keeps the whole state, but cannot see into a list that is still empty.
	// So one save in lossCheckEvery repeats the check.
	lossCheckEvery = 128
)

func newKeeper[G any](h *Host[G], id string) *keeper[G] {
	return &keeper[G]{
		host: h, id: id, key: matchPrefix + id, serial: h.serials.Add(1), generation: h.generation.current(),
		unlisted: make(chan struct{}, 1), leave: make(chan struct{}, 1), done: make(chan struct{}),
	}
}

// start adds the match to the fleet, at its last checkpoint. The state has been decoded from that checkpoint.
func (k *keeper[G]) start(state *G, add func(fleet.LoopConfig) (*fleet.Loop, error)) (err error) {
	defer catchPanic(&err)
	m := &Match[G]{ID: k.id, Epoch: k.head.Epoch, State: state}
	cfg := k.host.cfg.Start(m)
	if cfg.Name == "" {
		cfg.Name = k.id
	}
	if cfg.Resume = k.last.resume; cfg.Resume != nil {
		cfg.SavedTick = takt.Tick{}
	}
	if onStop := cfg.OnStop; onStop != nil {
		cfg.OnStop = func(reason error) {
			if k.abandoned.Load() {
				reason = fleet.ErrSuspended
			}
			onStop(reason)
		}
	}
	loop, err := add(cfg)
	if err != nil {
		if cfg.OnStop != nil {
			cfg.OnStop(err)
		}
		return err
	}
	m.loop.Store(loop)
	k.startedAt, k.reserved = time.Now(), cfg.Reserve
	k.noteCost(loop)
	k.noteSaved(k.startedAt)
	k.match.Store(m)
	return nil
}

// keep saves a match that has started, until it ends or leaves.
func (k *keeper[G]) keep(ctx context.Context) error {
	loop := k.match.Load().Loop()
	due := time.NewTimer(k.untilSave())
	defer due.Stop()
	for {
		var err error
		select {
		case <-due.C:
			due.Reset(k.untilSave()) // first, so that a save which an outage has held up is followed by a fresh one
			err = k.save(ctx, loop)
		case <-k.unlisted:
			err = k.write(ctx, k.host.name)
		case <-k.leave:
			return k.handOver(ctx, loop)
		case <-loop.Done():
			return k.handleStop(ctx, loop)
		}
		if err != nil {
			k.abandon(loop)
			return k.noteTakeover(err)
		}
	}
}

// untilSave returns the time until the next save of this keeper's group. Saving all the groups at once would make ticks
// late. So each group is offset from the last by the golden ratio of the period, which spreads any number of groups nearly evenly.
func (k *keeper[G]) untilSave() time.Duration {
	const step = saveEvery * 618 / 1000
	phase := time.Duration(k.serial/saveGroup%1000) * step
	return saveEvery - (time.Since(k.host.began)+phase)%saveEvery
}

// save takes a checkpoint and stores it. A match that is hung or has stopped gives no checkpoint, and save then does nothing.
func (k *keeper[G]) save(ctx context.Context, loop *fleet.Loop) error {
	takenAt := time.Now()
	k.saves++
	checksLoss := (k.saves+k.serial)%lossCheckEvery == 0
	if k.idle && !owner.HasChanged(loop) && k.head.Strikes == 0 && !checksLoss {
		k.noteSaved(takenAt)
		return nil
	}
	taken, ok := k.takeCheckpoint(ctx, loop, checksLoss)
	if k.idle = ok && k.last.covers(taken); !ok {
		return nil
	}
	cleared := k.head.Strikes > 0 && takenAt.Sub(k.startedAt) >= probation
	if cleared {
		k.head.Strikes = 0
	}
	if cleared || !k.idle {
		k.setCheckpoint(taken)
		k.noteCost(loop)
		if err := k.write(ctx, k.host.name); err != nil {
			return err
		}
		k.host.counts.saves.Add(1)
	}
	k.noteSaved(takenAt)
	return nil
}

func (k *keeper[G]) takeCheckpoint(ctx context.Context, loop *fleet.Loop, checksLoss bool) (taken checkpoint, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, saveEvery)
	defer cancel()
	state := k.match.Load().State
	var loss, failure error
	resume, data, err := loop.Checkpoint(ctx, func() (data []byte, _ error) {
		owner.ClearChange(loop)
		if data, failure = encodeState(state); failure == nil && checksLoss {
			loss = findLoss(state)
		}
		return data, nil
	})
	if err != nil {
		return taken, false
	}
	if failure != nil && !k.unsavable {
		k.report(fmt.Errorf("it cannot be saved: %w", failure))
	}
	if loss != nil {
		k.report(fmt.Errorf("a part of it is not being saved: %w", loss))
	}
	k.unsavable = failure != nil
	return checkpoint{resume, data}, failure == nil
}

// covers reports whether a later checkpoint adds nothing to c, so that its write can be skipped. That is so while an unchanged match is paused or asleep.
func (c checkpoint) covers(later checkpoint) bool {
	return bytes.Equal(c.state, later.state) && match.StillIdle(c.resume, later.resume)
}

func (k *keeper[G]) setCheckpoint(c checkpoint) {
	k.last, k.head.Encoding, k.head.StateVersion = c, encodingOf[G](), k.host.cfg.StateVersion
}

func (k *keeper[G]) noteCost(loop *fleet.Loop) {
	k.head.Interval, k.head.Cost = loop.LastTick().Delta, max(loop.Stats().Cost, k.reserved)
	k.work.Store(int64(float64(k.head.cappedCost()) / k.head.Interval.Seconds()))
}

func (k *keeper[G]) noteSaved(at time.Time) { k.savedAt.Store(int64(at.Sub(k.host.began))) }

// abandon stops a match without saving it. Another server continues the match from its last checkpoint.
func (k *keeper[G]) abandon(loop *fleet.Loop) {
	k.match.Store(nil)
	k.abandoned.Store(true)
	loop.Stop()
}

// noteTakeover counts a match that another server has taken over, and returns nil for that. It returns any other error unchanged.
func (k *keeper[G]) noteTakeover(err error) error {
	if !errors.Is(err, errTakenOver) {
		return err
	}
	k.host.counts.lost.Add(1)
	return nil
}

func (k *keeper[G]) report(err error) { k.host.cfg.Report(matchError(k.id, err)) }

func matchError(id string, err error) error { return fmt.Errorf("durable: match %q: %w", id, err) }
