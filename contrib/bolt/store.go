// Package taktbolt is a [durable.Store] in one file, for a game that has one server.
//
//	store, err := taktbolt.Open("matches.db")
//	if err != nil { ... }
//	defer store.Close()
//	host, err := durable.New(f, durable.Config[Game]{Store: store, Start: start})
//
// The file is a bbolt database. Each batch of writes is one transaction, which is on the disk before Write returns.
package taktbolt

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/takt/takt/fleet/durable"
)

// Store is a [durable.Store] in a file that only this process has open.
type Store struct {
	db   *bbolt.DB
	path string
	// These are semaphores that limit the transactions under way.
	writers, readers chan struct{}
}

var _ durable.Store = (*Store)(nil)

const mostReaders = 8

// Open opens the file at path, or makes one that only this user can read. It reads the whole file, and
// refuses one that is damaged, is not a store, has a newer layout, or is in use. A refused file is not changed.
func Open(path string) (*Store, error) {
	db, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("taktbolt: %s: %w", path, err)
	}
	return &Store{db, path, make(chan struct{}, 1), make(chan struct{}, mostReaders)}, nil
}

// Close waits for the transactions under way, and lets other processes open the file.
func (s *Store) Close() error { return s.db.Close() }

// Write applies each write whose Over is the version of its record. See [durable.Store].
func (s *Store) Write(ctx context.Context, writes []durable.Write) ([]string, error) {
	writes = slices.Clone(writes) // the transaction may outlive this call
	for i, w := range writes {
		writes[i].Head, writes[i].Body = bytes.Clone(w.Head), bytes.Clone(w.Body)
	}
	return transact(ctx, s, s.writers, func(t tables) ([]string, error) {
		versions, changed := make([]string, len(writes)), false
		for i, w := range writes {
			present, err := t.read(w.Key, false)
			if err != nil {
				return nil, err
			}
			if versions[i] = present.Version; present.Version != w.Over {
				continue
			}
			if err := t.replace(present, w.Record); err != nil {
				return nil, err
			}
			versions[i], changed = w.Version, true
		}
		if !changed { // a commit would still sync the file twice
			return versions, nil
		}
		return versions, t.tx.Commit()
	})
}

// Read returns the record of each key. See [durable.Store].
func (s *Store) Read(ctx context.Context, keys []string, withBodies bool) ([]durable.Record, error) {
	keys = slices.Clone(keys)
	return transact(ctx, s, s.readers, func(t tables) (records []durable.Record, err error) {
		records = make([]durable.Record, len(keys))
		for i, key := range keys {
			if records[i], err = t.read(key, withBodies); err != nil {
				return nil, err
			}
		}
		return records, nil
	})
}

// List returns the keys of an owner's records. See [durable.Store].
func (s *Store) List(ctx context.Context, owner string) ([]string, error) {
	return transact(ctx, s, s.readers, func(t tables) ([]string, error) { return namesIn(t.owners.Bucket(keyOf(owner))), nil })
}

// Owners returns every owner that has a record. See [durable.Store].
func (s *Store) Owners(ctx context.Context) ([]string, error) {
	return transact(ctx, s, s.readers, func(t tables) ([]string, error) { return namesIn(t.owners), nil })
}

// transact runs work in a transaction, which is rolled back unless work commits it.
//
// Nothing can interrupt a disk that has stalled, but a call must return when ctx ends. So the transaction runs on a goroutine
// of its own, which the caller can leave behind. That goroutine keeps its place in the semaphore, so stalled goroutines do not pile up.
func transact[T any](ctx context.Context, s *Store, places chan struct{}, work func(tables) ([]T, error)) ([]T, error) {
	fail := func(err error) ([]T, error) { return nil, fmt.Errorf("taktbolt: %s: %w", s.path, err) }
	if ctx.Err() != nil {
		return fail(ctx.Err())
	}
	select {
	case places <- struct{}{}:
	case <-ctx.Done():
		return fail(ctx.Err())
	}
	var results []T
	done := make(chan error, 1)
	go func() {
		defer func() { <-places }()
		done <- catchDamage(func() error {
			tx, err := s.db.Begin(places == s.writers)
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback() }() // fails only after a commit
			results, err = work(tablesOf(tx))
			return err
		})
	}()
	select {
	case err := <-done:
		if err != nil {
			return fail(err)
		}
		return results, nil
	case <-ctx.Done():
		return fail(ctx.Err())
	}
}
