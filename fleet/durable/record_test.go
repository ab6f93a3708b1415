package durable_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

var newFixture = flag.String("fixture", "", "write today's records to this file")

func allRecords(t *testing.T, store durable.Store) (records []durable.Record) {
	owners, err := store.Owners(t.Context())
	simtest.Must(t, err)
	for _, owner := range slices.Sorted(slices.Values(owners)) {
		keys, err := store.List(t.Context(), owner)
		simtest.Must(t, err)
		some, err := store.Read(t.Context(), slices.Sorted(slices.Values(keys)), true)
		simtest.Must(t, err)
		records = append(records, some...)
	}
	return records
}

func writeFixture(c *cluster) {
	c.configure = func(cfg *durable.Config[game]) {
		cfg.Ended = func(context.Context, string, *game) error { return os.ErrClosed }
	}
	a, b := c.add(2), c.add(1)
	simtest.Must(c.t, b.Create(c.t.Context(), "waiting", &game{}))
	simtest.Must(c.t, a.Create(c.t.Context(), "playing", &game{}))
	simtest.Must(c.t, a.Create(c.t.Context(), "ended", &game{Length: 7}))
	time.Sleep(3 * time.Second)
	a.kill()
	simtest.Must(c.t, b.leave())
	text, err := json.MarshalIndent(allRecords(c.t, c.store), "", "\t")
	simtest.Must(c.t, err)
	simtest.Must(c.t, os.WriteFile(*newFixture, append(text, '\n'), 0o600))
}

// loadFixture fills the store with what a crashed server and one that left have stored, after a change to each record.
func loadFixture(c *cluster, change func(*durable.Record)) {
	text, err := os.ReadFile("testdata/records-v1.json")
	simtest.Must(c.t, err)
	var records []durable.Record
	simtest.Must(c.t, json.Unmarshal(text, &records))
	for _, record := range records {
		change(&record)
		_, err := c.store.Write(c.t.Context(), []durable.Write{{Record: record}})
		simtest.Must(c.t, err)
	}
}

func TestTheRecordsOfVersion1GoOn(t *testing.T) {
	if *newFixture != "" {
		inCluster(t, writeFixture)
	}
	inCluster(t, func(c *cluster) {
		loadFixture(c, func(*durable.Record) {})
		c.add(2)
		time.Sleep(2 * time.Second)
		for id, path := range map[string][]string{"playing": {"server 0", "server 0"}, "waiting": {"server 1", "server 0"}} {
			if _, state := c.playing(id); state.Ticks < 50 || !slices.Equal(state.Path, path) {
				c.t.Errorf("%s is %+v", id, state)
			}
		}
		if got := c.resultsOf("ended"); !reflect.DeepEqual(got, []game{{Ticks: 7, Length: 7, Path: []string{"server 0"}}}) {
			c.t.Errorf("the results are %v", got)
		}
	})
}

func TestADamagedOrNewerRecordIsNamedOnceAndKept(t *testing.T) {
	inHead := func(from, to string) func(*durable.Record) {
		return func(r *durable.Record) { r.Head = bytes.Replace(r.Head, []byte(from), []byte(to), 1) }
	}
	for want, damage := range map[string]func(*durable.Record){
		"version is 2, from a newer takt":       inHead(`"version":1`, `"version":2`),
		"StateVersion is 3, from a newer build": inHead(`"state_version":0`, `"state_version":3`),
		`phase is "resting"`:                    inHead(`"playing"`, `"resting"`),
		`encoding is "binary"`:                  inHead(`"json"`, `"binary"`),
		"epoch is missing":                      inHead(`"epoch":1,`, ``),
		"unexpected end of JSON":                func(r *durable.Record) { r.Head = r.Head[:40] },
		"does not match its checksum":           func(r *durable.Record) { r.Body[len(r.Body)-9]++ },
		"its body does not match":               func(r *durable.Record) { r.Body = nil },
	} {
		inCluster(t, func(c *cluster) {
			var damaged durable.Record
			loadFixture(c, func(r *durable.Record) {
				if r.Key == "match/playing" {
					damage(r)
					damaged = *r
				}
			})
			n := c.add(2)
			time.Sleep(time.Minute)
			c.playing("waiting")
			expectText(c.t, c.reported(), want)
			simtest.Equal(c.t, "reports", len(c.reports), 1)
			simtest.Equal(c.t, "unreadable", n.Stats().Unreadable, 1)
			if kept, _ := c.store.Read(c.t.Context(), []string{damaged.Key}, true); !reflect.DeepEqual(kept[0], damaged) {
				c.t.Errorf("%s: the record is now %q", want, kept)
			}
			simtest.Must(c.t, n.Discard(c.t.Context(), "playing"))
		})
	}
}

// moves reports whether a build with the state To takes a match that one with the state From has saved.
func moves[From, To any](t *testing.T, from, to int) (moved bool) {
	synctest.Test(t, func(t *testing.T) {
		store := durabletest.NewStore()
		first, leave := runHost(t, durable.Config[From]{Store: store, StateVersion: from})
		simtest.Must(t, first.Create(t.Context(), "x", new(From)))
		simtest.Must(t, leave())
		second, _ := runHost(t, durable.Config[To]{Store: store, StateVersion: to, Report: func(error) {}})
		time.Sleep(time.Second)
		moved = second.Find("x") != nil
	})
	return moved
}

func TestNoBuildDropsAFieldUnlessItsVersionIsHigher(t *testing.T) {
	type small struct{ Score int }
	type large struct{ Score, Lives int }
	simtest.Equal(t, "a field is added", moves[small, large](t, 0, 0), true)
	simtest.Equal(t, "an older build lacks it", moves[large, small](t, 0, 0), false)
	simtest.Equal(t, "a newer build has removed it", moves[large, small](t, 0, 1), true)
	simtest.Equal(t, "an older build has the same fields", moves[small, small](t, 1, 0), false)
	simtest.Equal(t, "a newer build encodes itself", moves[struct{}, packed](t, 0, 0), true)
}

// packed encodes itself.
type packed struct{ secret []byte }

func (p *packed) MarshalBinary() ([]byte, error) { return p.secret, nil }

func (p *packed) UnmarshalBinary(data []byte) error {
	p.secret = data
	return nil
}

func TestATypeMayEncodeItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := durable.Config[packed]{Store: durabletest.NewStore()}
		first, leave := runHost(t, cfg)
		expectText(t, first.Create(t.Context(), "x", &packed{make([]byte, 5<<20)}), "its state has 5242880 bytes")
		simtest.Must(t, first.Create(t.Context(), "x", &packed{[]byte("\x00\xff")}))
		simtest.Must(t, leave())
		second, _ := runHost(t, cfg)
		time.Sleep(time.Second)
		simtest.Equal(t, "the state", string(second.Find("x").State.secret), "\x00\xff")

		type stamped struct {
			time.Time
			Score int
		}
		third, _ := runHost(t, durable.Config[stamped]{Store: durabletest.NewStore()})
		expectText(t, third.Create(t.Context(), "x", &stamped{Score: 1}), "Score would be lost")
	})
}
