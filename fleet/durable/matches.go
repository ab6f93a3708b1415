package durable

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/takt/takt/fleet"
)

// The errors about one match wrap these.
var (
	// ErrExists says that a match with that id has been created, and its result has not yet been given to [Config.Ended].
	ErrExists = errors.New("durable: the match exists")
	// ErrNotFound says that there is no such match: it has ended, or was never created.
	ErrNotFound = errors.New("durable: no such match")
	// ErrWaiting says that the match is between two servers, that none has room for it, or that the store has just come back empty. Ask again soon.
	ErrWaiting = errors.New("durable: the match is waiting for a server")
	// ErrSetAside says that the match keeps failing or crashing its server. No server will start it until [Host.Retry] is called.
	ErrSetAside = errors.New("the match is set aside")
	// ErrUnreadable says that the match's record is damaged, or is from a newer build. The record is kept as it is.
	ErrUnreadable = errors.New("its record cannot be read")
)

func unreadableError(id string, cause error) error {
	return matchError(id, fmt.Errorf("%w: %w", ErrUnreadable, cause))
}

// Match is a match that is running on this server. Each start of a match has a new Match.
type Match[G any] struct {
	ID string
	// Epoch is 1 at the match's first start, and higher at each later start. After a crash the match has gone
	// back in time, so send the epoch to the players. Package netsync starts afresh when it sees a new epoch.
	Epoch uint64
	// State may be used only in Start, in the match's ticks, and in functions that are posted to the match's loop.
	State *G

	loop atomic.Pointer[fleet.Loop]
}

// Loop returns the match's loop. It is nil until the match has started, so a tick should use its own Loop field.
func (m *Match[G]) Loop() *fleet.Loop { return m.loop.Load() }

// Place is where a match is playing.
type Place struct {
	// Addr is that server's [Config.Addr].
	Addr string
	// Epoch is the [Match.Epoch] of the match there.
	Epoch uint64
}

func checkID(id string) error {
	const longest = 256
	if id == "" || len(id) > longest {
		return fmt.Errorf("durable: the id has %d bytes; want from 1 to %d", len(id), longest)
	}
	return nil
}

// Create starts a match on this server from a copy of state, and returns once the store has the match.
// It waits until [Host.Run] has started and the store answers. An id has from 1 to 256 bytes.
//
// The error wraps [fleet.ErrFull] if this server has no room, and [ErrExists] if the id is in use on
// any server. If ctx ends first, the match may or may not have been created: [Host.Where] tells.
func (h *Host[G]) Create(ctx context.Context, id string, state *G) error {
	if err := checkID(id); err != nil {
		return err
	}
	if state == nil {
		return matchError(id, errors.New("its state is nil; want the one to start from"))
	}
	data, err := encodeState(state)
	if err == nil {
		err = findLoss(state)
	}
	if err != nil {
		return matchError(id, fmt.Errorf("it cannot be saved: %w", err))
	}
	if err := h.awaitStore(ctx); err != nil {
		return matchError(id, err)
	}
	created := make(chan error, 1)
	if err := h.addKeeper(id, func(life context.Context, k *keeper[G]) error { return k.create(ctx, life, data, created) }); err != nil {
		return err
	}
	select {
	case err := <-created:
		return err
	case <-ctx.Done():
		return matchError(id, fmt.Errorf("the store has not answered: %w", context.Cause(ctx)))
	}
}

// awaitStore waits until the store can be trusted to say whether an id is in use. The server must have
// reached the store, and if the store has come back empty, the owners must have had time to write their matches again.
func (h *Host[G]) awaitStore(ctx context.Context) error {
	select {
	case <-h.lease.joined:
	case <-h.lease.resigned:
	case <-ctx.Done():
		return fmt.Errorf("the host is not running, or has not reached its store: %w", context.Cause(ctx))
	}
	if h.lease.leaving.Load() {
		return nil // addKeeper refuses it
	}
	if _, err := h.readUntilDone(ctx, generationKey); err != nil {
		return err
	}
	if wait := h.generation.untilSettled(); wait > 0 && !sleep(ctx, wait) {
		return fmt.Errorf("the store has just come back empty: %w", context.Cause(ctx))
	}
	return nil
}

// create starts a new match, sends the outcome to the caller of Create, and then keeps the match.
// The caller's context can cancel only the reservation of the id.
func (k *keeper[G]) create(creator, life context.Context, data []byte, created chan<- error) error {
	k.head = matchHead{Header: header(matchFormat), Phase: playing, Birth: k.host.newVersion(), Epoch: 1, Addr: k.host.cfg.Addr}
	k.setCheckpoint(checkpoint{state: data})
	err := k.begin(creator, life)
	if err == nil {
		created <- nil
		return k.keep(life)
	}
	k.host.removeKeeper(k) // first, since the caller may retry the same id as soon as it has the error
	created <- err
	return nil
}

func (k *keeper[G]) begin(creator, life context.Context) error {
	state, err := decodeState[G](k.head, k.last.state, k.host.cfg.StateVersion)
	if err != nil {
		return matchError(k.id, fmt.Errorf("it cannot be loaded again: %w", err))
	}
	if err := k.reserveNew(creator); err != nil {
		return err
	}
	if err := k.start(state, k.host.fleet.Admit); err != nil {
		_ = k.delete(life) // a reservation that is left behind is deleted later
		return matchError(k.id, err)
	}
	if err := k.write(life, k.host.name); err != nil {
		k.abandon(k.match.Load().Loop())
		return matchError(k.id, err)
	}
	return nil
}

// reserveNew takes the match's id. It replaces a reservation that an earlier try has left.
func (k *keeper[G]) reserveNew(ctx context.Context) error {
	for {
		if applied, err := k.reserve(ctx); applied || err != nil {
			return err
		}
		found, err := k.host.readUntilDone(ctx, k.key)
		if err != nil {
			return err
		}
		if head, _ := loadHead(found.Head); found.Version != "" && (head.Phase != reserved || found.Owner != k.host.name) {
			return fmt.Errorf("%w: %q", ErrExists, k.id)
		}
		k.version = found.Version
	}
}

// Find returns the match with this id if it is running on this server, or else nil. Find never waits, so it suits each packet.
// If the result is nil, or the match's loop returns [fleet.ErrStopped], send the player to the address from [Host.Where].
func (h *Host[G]) Find(id string) *Match[G] {
	if k := h.keeperOf(id); k != nil {
		return k.match.Load()
	}
	return nil
}

// Where says which server is running a match. Concurrent calls share one read of the store.
// For about two seconds after another server's crash, Where still names that server, so a player who gets no answer there should ask again.
// Where names this server's own address only while the match is running here.
// It still works after [Host.Run] has returned, so a server that has handed its matches over can redirect its players.
//
// The error wraps [ErrWaiting], [ErrNotFound], [ErrSetAside] or [ErrUnreadable], or is the store's.
func (h *Host[G]) Where(ctx context.Context, id string) (Place, error) {
	if m := h.Find(id); m != nil && m.Loop().Err() == nil {
		return Place{h.cfg.Addr, m.Epoch}, nil
	}
	record, head, err := h.lookUp(ctx, id)
	switch {
	case err != nil:
		return Place{}, err
	case record.Owner == asideOwner:
		return Place{}, matchError(id, ErrSetAside)
	case head.Phase == ended:
		return Place{}, fmt.Errorf("%w: %q has ended", ErrNotFound, id)
	case head.Phase == reserved || record.Owner == waitingOwner || record.Owner == h.name || h.lease.isDead(record.Owner):
		return Place{}, fmt.Errorf("%w: %q", ErrWaiting, id)
	case head.Addr == h.cfg.Addr && head.Addr != "": // an earlier process at this address; to name it would redirect the player in a circle
		return Place{}, fmt.Errorf("%w: %q", ErrWaiting, id)
	}
	return Place{head.Addr, head.Epoch}, nil
}

// lookUp reads a match's record without its body. With ErrUnreadable it still returns the record.
func (h *Host[G]) lookUp(ctx context.Context, id string) (record Record, head matchHead, err error) {
	if err := checkID(id); err != nil {
		return record, head, err
	}
	found, err := h.read(ctx, matchPrefix+id)
	switch {
	case err != nil:
		return record, head, err
	case found.Version == "" && h.generation.untilSettled() > 0:
		return record, head, fmt.Errorf("%w: %q; the store has just come back empty", ErrWaiting, id)
	case found.Version == "":
		return record, head, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	if head, err = loadHead(found.Head); err != nil {
		err = unreadableError(id, err)
	}
	return found.Record, head, err
}
