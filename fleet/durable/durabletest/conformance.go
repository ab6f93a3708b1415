package durabletest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/takt/takt/fleet/durable"
)

// TestStore checks that a store keeps the contract of [durable.Store]. Each call of open must return an empty one.
func TestStore(t *testing.T, open func(t *testing.T) durable.Store) {
	for _, test := range []struct {
		name string
		run  func(checker)
	}{
		{"a write needs the present version", checker.versions},
		{"a record is listed under its owner alone", checker.owners},
		{"any bytes stay as they are", checker.anyBytes},
		{"batches may be large or empty", checker.batches},
		{"one of many writers wins", checker.race},
		{"an ended context is an error", checker.cancellation},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(checker{t, open(t)}) })
	}
}

type checker struct {
	*testing.T
	store durable.Store
}

func put(key, over, version, owner string) durable.Write {
	return durable.Write{Over: over, Record: durable.Record{
		Key: key, Version: version, Owner: owner, Head: []byte("head " + version), Body: []byte("body " + version),
	}}
}

func remove(key, over string) durable.Write {
	return durable.Write{Record: durable.Record{Key: key}, Over: over}
}

func (c checker) write(want []string, writes ...durable.Write) {
	c.Helper()
	if got, err := c.store.Write(c.Context(), writes); err != nil || !slices.Equal(got, want) {
		c.Fatalf("Write gave %.40q, %v; want %.40q", got, err, want)
	}
}

// holds checks the records, with their bodies and without.
func (c checker) holds(want ...durable.Record) {
	c.Helper()
	var keys []string
	for _, record := range want {
		keys = append(keys, record.Key)
	}
	for _, withBodies := range []bool{true, false} {
		got, err := c.store.Read(c.Context(), keys, withBodies)
		if err != nil || len(got) != len(want) {
			c.Fatalf("Read gave %d records, %v; want %d", len(got), err, len(want))
		}
		for i, w := range want {
			if !withBodies {
				w.Body = nil
			}
			if g := got[i]; g.Key != w.Key || g.Version != w.Version || g.Owner != w.Owner || !bytes.Equal(g.Head, w.Head) || !bytes.Equal(g.Body, w.Body) {
				c.Fatalf("Read gave %.40q; want %.40q", g, w)
			}
		}
	}
}

// lists checks every owner and its keys, which must be in order.
func (c checker) lists(want map[string][]string) {
	c.Helper()
	owners, err := c.store.Owners(c.Context())
	if err != nil || len(owners) != len(want) {
		c.Fatalf("Owners gave %q, %v; want %d", owners, err, len(want))
	}
	for _, owner := range append(owners, "nobody") {
		keys, err := c.store.List(c.Context(), owner)
		if slices.Sort(keys); err != nil || !slices.Equal(keys, want[owner]) {
			c.Fatalf("List of %q gave %.40q, %v; want %.40q", owner, keys, err, want[owner])
		}
	}
}

func (c checker) versions() {
	first, second, missing := put("k", "", "1", "a"), put("k", "1", "2", "a"), durable.Record{Key: "k"}
	c.write([]string{""}, second)
	c.holds(missing)
	c.write([]string{"1", "1", "1"}, first, put("k", "", "rival", "b"), remove("k", "other"))
	c.holds(first.Record)
	c.write([]string{"2", "2", "2"}, second, second, put("k", "1", "stale", "b"))
	c.holds(second.Record, durable.Record{Key: "other"}, second.Record)

	bare := durable.Write{Record: durable.Record{Key: "k", Version: "3", Owner: "a"}, Over: "2"}
	c.write([]string{"3"}, bare)
	c.holds(bare.Record)
	c.write([]string{"", "", ""}, remove("k", "3"), remove("k", "3"), remove("k", ""))
	c.holds(missing)
	c.lists(nil)
}

func (c checker) owners() {
	c.lists(nil)
	c.write([]string{"1", "2", "3"}, put("x", "", "1", "a"), put("y", "", "2", "a"), put("z", "", "3", "ab"))
	c.lists(map[string][]string{"a": {"x", "y"}, "ab": {"z"}})
	c.write([]string{"4", "2", "5"}, put("x", "1", "4", "c"), put("y", "stale", "0", "d"), put("z", "3", "5", "c"))
	c.lists(map[string][]string{"a": {"y"}, "c": {"x", "z"}})
	c.write([]string{""}, remove("y", "2"))
	c.lists(map[string][]string{"c": {"x", "z"}})
}

func (c checker) anyBytes() {
	listed := map[string][]string{}
	var records []durable.Record
	for _, text := range []string{"a\r\nFLUSHALL\r\n", "\x00", "\x00\xff", "{tag}*?[", "') redis.call('flushall') --", "1e3", "1000", "日本語", "owners"} {
		w := put(text, "", text, text)
		c.write([]string{text}, w)
		records, listed[text] = append(records, w.Record), []string{text}
	}
	c.write([]string{"1000"}, put("1000", "1e3", "equal as numbers", "a"))
	c.holds(records...)
	c.lists(listed)
}

func (c checker) batches() {
	c.write(nil)
	c.holds()
	var writes []durable.Write
	var records []durable.Record
	var keys []string
	for i := range 5000 {
		key := fmt.Sprintf("%04d", i)
		w := put(key, "", key, "a")
		if i == 0 {
			w.Body = bytes.Repeat([]byte{0, 1, 254, 255}, 1<<20+1<<10)
		}
		writes, records, keys = append(writes, w), append(records, w.Record), append(keys, key)
	}
	c.write(keys, writes...)
	c.holds(records...)
	c.lists(map[string][]string{"a": keys})
}

func (c checker) race() {
	over := ""
	for round := range 20 {
		var winners atomic.Int32
		var writers sync.WaitGroup
		present := over
		for writer := range 8 {
			writers.Go(func() {
				version := fmt.Sprint(round, "/", writer)
				got, err := c.store.Write(c.Context(), []durable.Write{put("k", present, version, strconv.Itoa(writer))})
				if err != nil {
					c.Error(err)
				} else if got[0] == version && winners.Add(1) == 1 {
					over = version
				}
			})
		}
		writers.Wait()
		if winners.Load() != 1 {
			c.Fatalf("%d writers won over one version; want 1", winners.Load())
		}
	}
	c.lists(map[string][]string{over[len(over)-1:]: {"k"}})
}

func (c checker) cancellation() {
	ctx, cancel := context.WithCancel(c.Context())
	cancel()
	_, writeErr := c.store.Write(ctx, []durable.Write{put("k", "", "1", "a")})
	_, readErr := c.store.Read(ctx, []string{"k"}, true)
	_, listErr := c.store.List(ctx, "a")
	_, ownersErr := c.store.Owners(ctx)
	if errs := []error{writeErr, readErr, listErr, ownersErr}; slices.Contains(errs, nil) {
		c.Errorf("Write, Read, List and Owners gave %v; want an error from each", errs)
	}
}
