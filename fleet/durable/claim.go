package durable

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/match"
)

// claimer brings matches to this server: those of dead servers, and those that are waiting in the store.
// It also checks this server's own matches against the store's list. Only one goroutine uses a claimer.
type claimer[G any] struct {
	host         *Host[G]
	suspects     suspects
	unreadable   map[string]unreadable // by key
	reconciledAt time.Time
}

// unreadable is a record that this server has reported, and leaves as it is.
type unreadable struct {
	version string
	seenAt  time.Time
}

// claimGroupSize is how many matches a server claims at a time. It is small, so that the survivors of a crash share the dead server's matches.
const claimGroupSize = 64

func newClaimer[G any](h *Host[G]) *claimer[G] {
	return &claimer[G]{host: h, unreadable: map[string]unreadable{}}
}

// run ignores the store's errors, since watchedStore has counted them and the next round tries again.
func (c *claimer[G]) run(ctx context.Context) {
	lease := &c.host.lease
	var poll <-chan time.Time
	for {
		select {
		case <-lease.viewed:
		case <-poll:
		case <-ctx.Done():
			return
		}
		v := lease.view.Load()
		for _, dead := range v.dead {
			_ = c.claimFrom(ctx, dead)
		}
		if v.anyWaiting || v.leaving > 0 || poll != nil { // a server that has just left may have released more
			_ = c.claimFrom(ctx, waitingOwner)
		}
		if time.Since(c.reconciledAt) >= saveEvery {
			c.reconciledAt = time.Now()
			_ = c.reconcile(ctx)
		}
		if poll = nil; v.leaving > 0 && c.host.hasAnyRoom() {
			poll = time.After(pollEvery)
		}
	}
}

func (c *claimer[G]) claimFrom(ctx context.Context, owner string) error {
	keys, err := c.host.store.List(ctx, owner)
	if err != nil {
		return err
	}
	if slices.Equal(keys, []string{owner}) {
		return c.deleteLease(ctx, owner)
	}
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for group := range slices.Chunk(keys, claimGroupSize) {
		if owner != waitingOwner && !c.host.lease.isDead(owner) { // it has come back
			return nil
		}
		if err := c.claimGroup(ctx, owner, group); err != nil || !c.host.hasAnyRoom() {
			return err
		}
	}
	return nil
}

// deleteLease deletes the record of a dead server that has no match left. If the server comes back, it writes a new one.
func (c *claimer[G]) deleteLease(ctx context.Context, server string) error {
	record, err := c.host.reads.do(ctx, server)
	if err == nil && c.host.lease.isDead(server) {
		_, err = c.host.store.Write(ctx, []Write{{Record{Key: server}, record.Version}})
	}
	return err
}

// reconcile compares the matches that this server runs with those that the store lists as this server's, and mends any difference.
// A sleeping match writes nothing, so its keeper would not otherwise learn of a takeover or an emptied store.
func (c *claimer[G]) reconcile(ctx context.Context) error {
	h, keepers := c.host, c.host.allKeepers()
	keys, err := h.store.List(ctx, h.name)
	if err != nil {
		return err
	}
	unkept := make(map[string]bool, len(keys))
	for _, key := range keys {
		unkept[key] = true
	}
	for _, k := range keepers {
		if !unkept[k.key] {
			signal(k.unlisted)
		}
		delete(unkept, k.key)
	}
	delete(unkept, h.name)
	for group := range slices.Chunk(slices.Collect(maps.Keys(unkept)), claimGroupSize) {
		if err := c.claimGroup(ctx, h.name, group); err != nil {
			return err
		}
	}

	const forgetAfter = 10 * time.Second // a record that is no longer seen has been claimed by another server
	maps.DeleteFunc(c.unreadable, func(_ string, u unreadable) bool { return time.Since(u.seenAt) > forgetAfter })
	h.counts.unreadable.Store(int64(len(c.unreadable)))
	return h.countUnowned(ctx)
}

// claimGroup claims those of an owner's records that this server can take, and waits until they have started and count as load.
func (c *claimer[G]) claimGroup(ctx context.Context, owner string, keys []string) error {
	heads, err := c.host.store.Read(ctx, keys, false)
	if err != nil {
		return err
	}
	chosen := c.choose(owner, heads)
	if len(chosen) == 0 {
		return nil
	}
	records, err := c.host.store.Read(ctx, chosen, true)
	if err != nil {
		return err
	}
	var starting sync.WaitGroup
	defer starting.Wait()
	for _, record := range records {
		if record.Owner != owner {
			continue
		}
		found, err := c.open(record)
		if err != nil {
			c.leaveAlone(record, err)
			continue
		}
		starting.Add(1)
		if c.host.addKeeper(idOf(record.Key), func(life context.Context, k *keeper[G]) error { return k.claim(life, found, starting.Done) }) != nil {
			starting.Done()
		}
	}
	return nil
}

// choose returns the keys of the records that are worth reading whole, and that the fleet has room for.
func (c *claimer[G]) choose(owner string, records []Record) (keys []string) {
	var taken float64 // the share of the fleet's room that the chosen matches need
	for _, record := range records {
		if record.Owner != owner || !strings.HasPrefix(record.Key, matchPrefix) || c.host.keeperOf(idOf(record.Key)) != nil {
			continue
		}
		head, err := loadHead(record.Head)
		if err != nil || c.unreadable[record.Key].version == record.Version {
			c.leaveAlone(record, err)
			continue
		}
		share := 0.0
		if head.Phase == playing {
			share = 1 / float64(c.host.roomFor(head))
		}
		const roundingError = 1e-9
		if taken+share <= 1+roundingError && c.suspects.admit(c.strikesOf(owner, head), time.Now()) {
			taken, keys = taken+share, append(keys, record.Key)
		}
	}
	return keys
}

// strikesOf returns the strikes that a match has once it is claimed.
func (c *claimer[G]) strikesOf(owner string, head matchHead) int {
	if owner == waitingOwner || owner == c.host.name || head.Phase == reserved {
		return head.Strikes
	}
	return head.Strikes + 1
}

// foundMatch is a record that has been read and checked.
type foundMatch[G any] struct {
	version string
	head    matchHead
	last    checkpoint
	state   *G
	orphan  bool // its server has died
}

// open decodes a whole record before the claim, so that a record which is damaged or too new is never changed.
func (c *claimer[G]) open(record Record) (found foundMatch[G], err error) {
	found.version = record.Version
	if found.head, err = loadHead(record.Head); err != nil || found.head.Phase == reserved {
		return found, err
	}
	strikes := c.strikesOf(record.Owner, found.head)
	found.orphan, found.head.Strikes = strikes > found.head.Strikes, strikes
	if found.last, err = loadBody(record.Body); err != nil {
		return found, err
	}
	if found.last.resume != nil {
		if _, err := match.Load(found.last.resume); err != nil {
			return found, fmt.Errorf("its time: %w", err)
		}
	}
	found.state, err = decodeState[G](found.head, found.last.state, c.host.cfg.StateVersion)
	return found, err
}

// leaveAlone reports an unreadable record, once for each version.
func (c *claimer[G]) leaveAlone(record Record, err error) {
	if c.unreadable[record.Key].version != record.Version {
		c.host.cfg.Report(unreadableError(idOf(record.Key), err))
	}
	c.unreadable[record.Key] = unreadable{record.Version, time.Now()}
}

func idOf(key string) string { return strings.TrimPrefix(key, matchPrefix) }

// cappedCost is the cost of a tick that a server must have room for. A fleet never has room for a match whose
// ticks outlast their interval. Such a match would wait in the store for good, so its cost counts as half an interval.
func (head matchHead) cappedCost() time.Duration { return min(head.Cost, head.Interval/2) }

// roomFor returns how many such matches the fleet would take.
func (h *Host[G]) roomFor(head matchHead) int {
	return h.fleet.Room(takt.Every(head.Interval), head.cappedCost())
}

func (h *Host[G]) hasAnyRoom() bool { return h.fleet.HasRoom(takt.Hz(1), time.Nanosecond) }

// claim makes this server the owner of a record, unless another server is first, and then keeps the match.
// It calls started as soon as the match counts in the fleet's load, or will not start.
func (k *keeper[G]) claim(ctx context.Context, found foundMatch[G], started func()) error {
	started = sync.OnceFunc(started)
	defer started()
	k.version, k.head, k.last = found.version, found.head, found.last
	if k.head.Phase == reserved {
		return k.delete(ctx)
	}
	k.head.Epoch, k.head.Addr = k.head.Epoch+1, k.host.cfg.Addr
	if applied, err := k.swap(ctx, k.host.name, k.head, k.last.body()); !applied {
		return err
	}
	if found.orphan {
		k.host.counts.takeovers.Add(1)
	}
	switch {
	case k.head.Strikes > mostStrikes:
		return k.release(ctx)
	case k.head.Phase == ended:
		started()
		return k.deliver(ctx)
	}
	if err := k.start(found.state, k.host.fleet.Add); err != nil {
		return k.fail(ctx, fmt.Errorf("it did not start: %w", err))
	}
	started()
	return k.keep(ctx)
}
