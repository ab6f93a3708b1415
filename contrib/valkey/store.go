// Package taktvalkey is a [durable.Store] on Valkey or Redis, which many servers can share.
//
//	store, err := taktvalkey.Open(ctx, "redis://host:6379")
//	if err != nil { ... }
//	defer store.Close()
//	host, err := durable.New(f, durable.Config[Game]{Store: store, Start: start})
//
// Each call is one script and one round trip. It returns when its context ends, and is never tried again: the host does that.
package taktvalkey

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/takt/takt/fleet/durable"
)

// Store is a [durable.Store] on one Valkey or Redis server.
type Store struct {
	prefix string
	pool   *pool
}

var _ durable.Store = (*Store)(nil)

// Open connects to the server at a URL, which no error repeats:
//
//	redis://[[user:]password@]host[:port][/database][?prefix=name]
//
// The scheme valkey means the same, and rediss and valkeys add TLS. With those, the option ca names a PEM file of
// authorities to trust in place of the system's, and cert and key name those of a client certificate.
// Games that share a database each need their own prefix. The default is takt.
//
// Open fails if the server does not answer before ctx ends or within 10 s, may evict the matches, or holds them in a newer layout.
func Open(ctx context.Context, url string) (*Store, error) {
	target, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("taktvalkey: %w", err)
	}
	s := &Store{target.prefix, newPool(target)}
	ctx, cancel := context.WithTimeout(ctx, openLimit)
	defer cancel()
	if _, err = s.Owners(ctx); err == nil { // proves the password, the right to run scripts, and the layout
		err = s.pool.use(ctx, checkEviction)
	}
	if err != nil {
		s.pool.close()
		return nil, err
	}
	return s, nil
}

// checkEviction refuses a server that may evict the matches. It asks INFO, since hosted servers mostly forbid CONFIG.
// The volatile policies are safe, because they evict only keys that expire, and this store has none.
func checkEviction(ctx context.Context, client *redis.Client) error {
	info, err := client.Info(ctx, "memory").Result()
	if _, forbidden := errors.AsType[redis.Error](err); err != nil && !forbidden {
		return err
	}
	for line := range strings.FieldsSeq(info) {
		if policy, found := strings.CutPrefix(line, "maxmemory_policy:"); found && strings.HasPrefix(policy, "allkeys") {
			return fmt.Errorf("maxmemory-policy is %q, which deletes matches when memory runs short; want noeviction", policy)
		}
	}
	return nil
}

// Close ends the connections, and fails the calls that are under way. Its error is always nil.
func (s *Store) Close() error {
	s.pool.close()
	return nil
}

// Write applies each write whose Over is the version of its record. See [durable.Store].
func (s *Store) Write(ctx context.Context, writes []durable.Write) ([]string, error) {
	var args []any
	for _, w := range writes {
		args = append(args, w.Key, w.Over, w.Version, w.Owner, w.Head, w.Body)
	}
	return s.run(ctx, writeScript, len(writes), args...)
}

// Read returns the record of each key. See [durable.Store].
func (s *Store) Read(ctx context.Context, keys []string, withBodies bool) ([]durable.Record, error) {
	fields := 3
	if withBodies {
		fields++
	}
	args := []any{fields}
	for _, key := range keys {
		args = append(args, key)
	}
	values, err := s.run(ctx, readScript, fields*len(keys), args...)
	if err != nil {
		return nil, err
	}
	records := make([]durable.Record, len(keys))
	for i, key := range keys {
		value := values[i*fields:]
		records[i] = durable.Record{Key: key, Version: value[0], Owner: value[1], Head: bytesOrNil(value[2])}
		if withBodies {
			records[i].Body = bytesOrNil(value[3])
		}
	}
	return records, nil
}

func bytesOrNil(text string) []byte { return append([]byte(nil), text...) }

// List returns the keys of an owner's records. See [durable.Store].
func (s *Store) List(ctx context.Context, owner string) ([]string, error) {
	return s.run(ctx, listScript, anyNumber, owner)
}

// Owners returns every owner that has a record. See [durable.Store].
func (s *Store) Owners(ctx context.Context) ([]string, error) {
	return s.run(ctx, ownersScript, anyNumber)
}

const anyNumber = -1

// run sends the script's text each time. It is short, and a server that has forgotten its scripts then costs no second round trip.
func (s *Store) run(ctx context.Context, script string, wantValues int, args ...any) (values []string, err error) {
	err = s.pool.use(ctx, func(ctx context.Context, client *redis.Client) error {
		values, err = client.Eval(ctx, script, []string{layoutKey(s.prefix)}, args...).StringSlice()
		if err == nil && wantValues != anyNumber && len(values) != wantValues {
			return fmt.Errorf("the reply has %d values; want %d", len(values), wantValues)
		}
		return err
	})
	return values, err
}
