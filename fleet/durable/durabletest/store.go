// Package durabletest has a [durable.Store] in memory, with faults on demand, and the test that every store must pass.
//
// Run hosts on it in a testing/synctest bubble, where a minute's outage takes no time.
package durabletest

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt/fleet/durable"
)

// Store is one connection to a store in memory. Give each server its own, from [Store.Connect], so that each can have its own faults.
type Store struct {
	*contents
	fault Fault // guarded by the contents' lock
}

type contents struct {
	mu      sync.Mutex
	records map[string]durable.Record
	byOwner map[string]map[string]bool
}

// Fault is what is wrong with a connection. The zero value is a healthy connection.
type Fault struct {
	// Down fails each call at once. To the other servers, a server whose connection stays down has crashed.
	Down bool
	// LoseReplies carries each call out, and then fails it.
	LoseReplies bool
	// Delay is how long each call takes. A call whose context ends sooner fails, but is still carried out after the delay.
	Delay time.Duration
}

// errFault is the error of a call that a [Fault] has failed.
var errFault = errors.New("durabletest: the connection has a fault")

// NewStore returns a connection to a new, empty store.
func NewStore() *Store {
	return &Store{contents: &contents{records: map[string]durable.Record{}, byOwner: map[string]map[string]bool{}}}
}

// Connect returns another connection to the same store, with no fault.
func (s *Store) Connect() *Store { return &Store{contents: s.contents} }

// SetFault changes the fault of this connection, for the calls that begin afterwards.
func (s *Store) SetFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Wipe empties the store, as a restart does to one that keeps nothing on disk.
func (s *Store) Wipe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.records)
	clear(s.byOwner)
}

// Write applies each write whose Over is the version of its record. See [durable.Store].
func (s *Store) Write(ctx context.Context, writes []durable.Write) ([]string, error) {
	writes = slices.Clone(writes)
	for i := range writes {
		writes[i].Record = copyOf(writes[i].Record)
	}
	return call(ctx, s, func() (versions []string) {
		for _, w := range writes {
			if s.records[w.Key].Version == w.Over {
				s.replace(w.Record)
			}
			versions = append(versions, s.records[w.Key].Version)
		}
		return versions
	})
}

func (c *contents) replace(record durable.Record) {
	if old, exists := c.records[record.Key]; exists {
		delete(c.records, old.Key)
		if delete(c.byOwner[old.Owner], old.Key); len(c.byOwner[old.Owner]) == 0 {
			delete(c.byOwner, old.Owner)
		}
	}
	if record.Version == "" {
		return
	}
	if c.byOwner[record.Owner] == nil {
		c.byOwner[record.Owner] = map[string]bool{}
	}
	c.records[record.Key], c.byOwner[record.Owner][record.Key] = record, true
}

// Read returns the record of each key. See [durable.Store].
func (s *Store) Read(ctx context.Context, keys []string, withBodies bool) ([]durable.Record, error) {
	keys = slices.Clone(keys)
	return call(ctx, s, func() (records []durable.Record) {
		for _, key := range keys {
			record := s.records[key]
			if record.Key = key; !withBodies {
				record.Body = nil
			}
			records = append(records, copyOf(record))
		}
		return records
	})
}

// List returns the keys of an owner's records. See [durable.Store].
func (s *Store) List(ctx context.Context, owner string) ([]string, error) {
	return call(ctx, s, func() []string { return slices.Collect(maps.Keys(s.byOwner[owner])) })
}

// Owners returns every owner that has a record. See [durable.Store].
func (s *Store) Owners(ctx context.Context) ([]string, error) {
	return call(ctx, s, func() []string { return slices.Collect(maps.Keys(s.byOwner)) })
}

// call carries out an operation under the lock, as far as the connection's fault lets it.
func call[T any](ctx context.Context, s *Store, operation func() []T) ([]T, error) {
	s.mu.Lock()
	fault := s.fault
	s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if fault.Down {
		return nil, errFault
	}
	var results []T
	done := make(chan struct{})
	carryOut := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		results = operation()
		close(done)
	}
	if fault.Delay > 0 {
		time.AfterFunc(fault.Delay, carryOut)
	} else {
		carryOut()
	}
	select {
	case <-done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if fault.LoseReplies {
		return nil, errFault
	}
	return results, nil
}

func copyOf(record durable.Record) durable.Record {
	record.Head, record.Body = bytes.Clone(record.Head), bytes.Clone(record.Body)
	return record
}
