package durable

import (
	"context"
	"errors"
	"fmt"
)

// This file is how a keeper writes its match's record, and finds out that the match is no longer its own.

// errTakenOver says that the record is another server's, or that another server has ended the match.
var errTakenOver = errors.New("another server has taken it over")

// swap makes one write over the version that the keeper knows, and reports whether it was applied. It waits out any outage.
func (k *keeper[G]) swap(ctx context.Context, owner string, head matchHead, body []byte) (applied bool, err error) {
	record := Record{Key: k.key, Version: k.host.newVersion(), Owner: owner, Head: encodeHead(head), Body: body}
	version, err := k.host.writes.do(ctx, Write{record, k.version})
	if err != nil || version != record.Version {
		return false, err
	}
	k.version = version
	return true, nil
}

// write stores the keeper's head and last checkpoint under an owner, or returns errTakenOver.
func (k *keeper[G]) write(ctx context.Context, owner string) error {
	for {
		generation := k.host.generation.current() // before the write, so that it is never newer than the record
		applied, err := k.swap(ctx, owner, k.head, k.last.body())
		if applied {
			k.generation = generation
		}
		if applied || err != nil {
			return err
		}
		if err := k.diagnoseRefusal(ctx); err != nil {
			return err
		}
	}
}

// diagnoseRefusal finds out why the store refused a write. If another server has the match, it returns errTakenOver.
// If the store has only lost this server's writes, it returns nil, and the write may be tried again.
func (k *keeper[G]) diagnoseRefusal(ctx context.Context) error {
	found, err := k.host.readUntilDone(ctx, k.key)
	if err != nil {
		return err
	}
	k.version = found.Version
	if found.Version == "" {
		if found.generation == k.generation && found.generation != "" {
			return errTakenOver
		}
		_, err := k.reserve(ctx)
		return err
	}
	// A store that has failed over may have an older record than the one that it last accepted.
	head, err := loadHead(found.Head)
	if err != nil {
		return fmt.Errorf("%w: %w", errTakenOver, err)
	}
	older := head.Epoch < k.head.Epoch && head.Phase != ended || head.Epoch == k.head.Epoch && found.Owner == k.host.name
	if head.Birth != k.head.Birth || !older {
		return errTakenOver
	}
	return nil
}

// reserve writes a placeholder under a key that has no record.
//
// A write that timed out may be applied long afterwards. If that write held a match and expected no record, it could bring
// back a match that has since ended and been deleted. So only a placeholder may be written over no record, and no server starts a placeholder.
func (k *keeper[G]) reserve(ctx context.Context) (applied bool, err error) {
	head := k.head
	head.Phase = reserved
	return k.swap(ctx, k.host.name, head, nil)
}

// delete removes the record, unless it has become another server's.
func (k *keeper[G]) delete(ctx context.Context) error {
	_, err := k.host.writes.do(ctx, Write{Record{Key: k.key}, k.version})
	return err
}

// release leaves the match in the store for any server to claim. If the match has too many strikes, release sets it aside instead.
func (k *keeper[G]) release(ctx context.Context) error {
	owner := waitingOwner
	if k.head.Strikes > mostStrikes {
		owner = asideOwner
		k.report(fmt.Errorf("%w, since it keeps failing or its server keeps crashing", ErrSetAside))
	}
	err := k.write(ctx, owner)
	if errors.Is(err, errTakenOver) { // as when the reply was lost, and a server has claimed it already
		return nil
	}
	return err
}
