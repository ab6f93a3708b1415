package taktbolt

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/takt/takt/fleet/durable"
)

var seeds = flag.Int("seeds", 400, "how many bits of the fixture to flip, one at a time")

const fixturePageSize = 4096

func fixture() []byte { return must(os.ReadFile("testdata/layout1.db")) }

// fixtureRecords are those in testdata/layout1.db, by owner and then by key. Never make that file again.
func fixtureRecords() []durable.Record {
	records := []durable.Record{{Key: "generation", Version: "g", Owner: "generation", Head: []byte("{}")}}
	for i := range 12 {
		records = append(records, durable.Record{
			Key: fmt.Sprintf("match/%02d", i), Version: fmt.Sprint("v", i), Owner: []string{"server/a", "waiting"}[i/6],
			Head: fmt.Append(nil, "head ", i), Body: bytes.Repeat([]byte{0, byte(i), 255}, 40*i),
		})
	}
	return records
}

func checkHoldsFixture(t *testing.T, store *Store) {
	t.Helper()
	var records []durable.Record
	for _, owner := range must(store.Owners(t.Context())) {
		records = append(records, must(store.Read(t.Context(), must(store.List(t.Context(), owner)), true))...)
	}
	if got, want := fmt.Sprintf("%q", records), fmt.Sprintf("%q", fixtureRecords()); got != want {
		t.Errorf("the store has %.300s; want %.300s", got, want)
	}
}

func fileOf(t *testing.T, content []byte) string {
	path := newPath(t)
	must(0, os.WriteFile(path, content, 0o600))
	return path
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want an error with %q", err, cause)
	}
}

// edited returns a file after a transaction of another program, whose database bbolt would change on opening.
func edited(t *testing.T, content []byte, edit func(*bbolt.Tx) error) []byte {
	path := fileOf(t, content)
	db := must(bbolt.Open(path, 0o600, &bbolt.Options{NoFreelistSync: true}))
	must(0, db.Update(edit))
	must(0, db.Close())
	return must(os.ReadFile(path))
}

func TestLayout1Opens(t *testing.T) { checkHoldsFixture(t, open(t, fileOf(t, fixture()))) }

func TestAFileThatWasNeverFinishedIsNew(t *testing.T) {
	blank := newPath(t)
	must(0, must(bbolt.Open(blank, 0o600, nil)).Close())
	for _, path := range []string{fileOf(t, nil), blank} {
		if got := must(open(t, path).Write(t.Context(), put("k", "", "1", nil))); got[0] != "1" {
			t.Errorf("Write gave %q", got)
		}
	}
}

func TestABadFileIsRefusedAndKept(t *testing.T) {
	for cause, content := range map[string][]byte{
		"not a store of matches, or is damaged": []byte(strings.Repeat("some text\n", 2000)),
		"a bbolt database, but not":             edited(t, nil, func(tx *bbolt.Tx) error { _, err := tx.CreateBucket([]byte("heads")); return err }),
		`has layout "2"`:                        edited(t, fixture(), func(tx *bbolt.Tx) error { return tx.Bucket([]byte(formatBucket)).Put([]byte(layoutKey), []byte("2")) }),
		"under no owner":                        edited(t, fixture(), func(tx *bbolt.Tx) error { return tablesOf(tx).owners.DeleteBucket(keyOf("waiting")) }),
		"no such record":                        edited(t, fixture(), func(tx *bbolt.Tx) error { return tablesOf(tx).heads.Delete(keyOf("generation")) }),
		"cut short":                             fixture()[:3*fixturePageSize],
		"or is damaged":                         fixture()[:100],
		`the record "match/07"`:                 bytes.ReplaceAll(fixture(), []byte("head 7"), []byte("head 8")),
		`the body of "match/07"`:                bytes.ReplaceAll(fixture(), []byte{0, 7, 255}, []byte{0, 8, 255}),
	} {
		path := fileOf(t, content)
		_, err := Open(path)
		wantError(t, err, cause)
		if !bytes.Equal(must(os.ReadFile(path)), content) {
			t.Errorf("%s: the file has changed", cause)
		}
	}
	_, err := Open(t.TempDir())
	wantError(t, err, "not a regular file")
}

// The first two pages are left out. bbolt takes damage to one of those for a torn commit, and goes back to the commit before.
func TestDamageIsRefusedOrHarmless(t *testing.T) {
	whole := fixture()
	pages := len(whole)/fixturePageSize - 2
	for seed := range *seeds {
		// A page's structure is at its start, so the first seeds go there. Eight rounds flip every bit.
		offset, bit := seed/pages%fixturePageSize, (seed+seed/(pages*fixturePageSize))%8
		content, at := slices.Clone(whole), (2+seed%pages)*fixturePageSize+offset
		content[at] ^= 1 << bit
		path := fileOf(t, content)
		if store, err := Open(path); err == nil {
			checkHoldsFixture(t, store)
			must(0, store.Close())
		} else if !bytes.Equal(must(os.ReadFile(path)), content) {
			t.Errorf("after damage at %d and %v, the file has changed", at, err)
		}
		_ = os.Remove(path)
	}
}

func TestAPageThatIsItsOwnChildIsRefused(t *testing.T) {
	content := fixture()
	for page := range slices.Chunk(content, fixturePageSize) {
		if page[8] == branchPage {
			copy(page[headerSize+8:], page[:8])
		}
	}
	_, err := Open(fileOf(t, content))
	wantError(t, err, "damaged, at page")
}

func TestAFileOpensAfterAnyWrites(t *testing.T) {
	path, random := newPath(t), rand.New(rand.NewPCG(1, 2))
	versions := map[string]string{}
	for round := range 12 {
		var writes []durable.Write
		for i := range 300 {
			key := fmt.Sprint("match/", random.IntN(600))
			record := durable.Record{Key: key, Owner: fmt.Sprint(random.IntN(1 + round)), Body: make([]byte, random.IntN(3)*random.IntN(9000))}
			if random.IntN(12) > round { // ever more are deleted
				record.Version = fmt.Sprint(round, "/", i)
			}
			writes, versions[key] = append(writes, durable.Write{Record: record, Over: versions[key]}), record.Version
		}
		store := open(t, path)
		for i, got := range must(store.Write(t.Context(), writes)) {
			if got != writes[i].Version {
				t.Fatalf("round %d: %s has version %q; want %q", round, writes[i].Key, got, writes[i].Version)
			}
		}
		must(0, store.Close())
	}
}
