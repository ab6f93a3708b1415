package durable

import (
	"context"
	"errors"
	"slices"
)

// This file is what an operator can do about matches that no server will start.

// SetAside returns the ids of the matches that have been set aside, in order.
func (h *Host[G]) SetAside(ctx context.Context) ([]string, error) {
	keys, err := h.store.List(ctx, asideOwner)
	for i, key := range keys {
		keys[i] = idOf(key)
	}
	slices.Sort(keys)
	return keys, err
}

// Retry lets a match that was set aside start again from its last checkpoint. Call it once every server has the mended build.
func (h *Host[G]) Retry(ctx context.Context, id string) error {
	record, head, err := h.lookUp(ctx, id)
	if err != nil {
		return err
	}
	if record.Owner != asideOwner {
		return matchError(id, errors.New("it is not set aside"))
	}
	whole, err := h.store.Read(ctx, []string{record.Key}, true)
	if err != nil {
		return err
	}
	head.Strikes = 0
	return h.replace(ctx, id, Write{Record{record.Key, h.newVersion(), waitingOwner, encodeHead(head), whole[0].Body}, record.Version})
}

// Discard deletes a match that no living server has, such as one that is set aside or unreadable. It gets no call of [Config.Ended].
func (h *Host[G]) Discard(ctx context.Context, id string) error {
	record, _, err := h.lookUp(ctx, id)
	if err != nil && !errors.Is(err, ErrUnreadable) {
		return err
	}
	if record.Owner != asideOwner && record.Owner != waitingOwner && !h.lease.isDead(record.Owner) {
		return matchError(id, errors.New("a server has it; stop its loop there"))
	}
	return h.replace(ctx, id, Write{Record{Key: record.Key}, record.Version})
}

func (h *Host[G]) replace(ctx context.Context, id string, write Write) error {
	version, err := h.writes.do(ctx, write)
	if err == nil && version != write.Version {
		return matchError(id, errors.New("another server has changed it meanwhile"))
	}
	return err
}
