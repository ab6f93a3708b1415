package durable

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// Store holds records by key, and changes one only if it has the version that the writer expects. It knows nothing
// of matches. Its methods are safe from any goroutine, and return soon after their context has ended.
// durabletest.TestStore checks an implementation.
type Store interface {
	// Write tries the writes in order. For each, it returns the key's version just after the try, so a write has succeeded if that
	// is the write's own Version. Each write is atomic, and the batch need not be.
	// After an error, any of the writes may have been applied, or may be applied later.
	Write(ctx context.Context, writes []Write) (versions []string, err error)
	// Read returns the record of each key, reading them in order. A missing record has only its Key.
	Read(ctx context.Context, keys []string, withBodies bool) ([]Record, error)
	// List returns the keys of an owner's records, in any order.
	List(ctx context.Context, owner string) (keys []string, err error)
	// Owners returns every owner that has a record, in any order.
	Owners(ctx context.Context) ([]string, error)
}

// Record is what a [Store] holds under one key. Its strings may hold any bytes.
type Record struct {
	Key string
	// Version is chosen by the writer, and is never used twice. It is empty if there is no record.
	Version string
	// Owner is the name that the record is listed under.
	Owner string
	// Head is small, and Body may be some megabytes.
	Head, Body []byte
}

// Write is a compare-and-swap. It replaces the key's record only if that record's version is Over.
// An empty Over expects the key to have no record. An empty Version deletes the record.
type Write struct {
	Record
	Over string
}

// watchedStore is a [Store] whose calls have a deadline, and whose errors are counted.
type watchedStore struct {
	store   Store
	timeout time.Duration
	report  func(error)

	errors  atomic.Int64
	failing atomic.Bool // the latest call failed
}

func (s *watchedStore) Write(ctx context.Context, writes []Write) ([]string, error) {
	return watch(ctx, s, func(ctx context.Context) ([]string, error) { return s.store.Write(ctx, writes) })
}

func (s *watchedStore) Read(ctx context.Context, keys []string, withBodies bool) ([]Record, error) {
	return watch(ctx, s, func(ctx context.Context) ([]Record, error) { return s.store.Read(ctx, keys, withBodies) })
}

func (s *watchedStore) List(ctx context.Context, owner string) ([]string, error) {
	return watch(ctx, s, func(ctx context.Context) ([]string, error) { return s.store.List(ctx, owner) })
}

func (s *watchedStore) Owners(ctx context.Context) ([]string, error) {
	return watch(ctx, s, s.store.Owners)
}

// watch makes one call. Only the first error of an outage is reported.
func watch[T any](ctx context.Context, s *watchedStore, call func(context.Context) ([]T, error)) ([]T, error) {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	results, err := call(limited)
	if err == nil {
		s.failing.Store(false)
		return results, nil
	}
	err = fmt.Errorf("durable: the store failed: %w", err)
	if ctx.Err() == nil {
		s.errors.Add(1)
		if !s.failing.Swap(true) {
			s.report(err)
		}
	}
	return nil, err
}
