package taktbolt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "matches.db") }

func open(t *testing.T, path string) *Store {
	t.Helper()
	store, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func put(key, over, version string, body []byte) []durable.Write {
	return []durable.Write{{Over: over, Record: durable.Record{Key: key, Version: version, Owner: "a", Body: body}}}
}

func TestTheStoreConforms(t *testing.T) {
	durabletest.TestStore(t, func(t *testing.T) durable.Store { return open(t, newPath(t)) })
}

func TestANewFileIsPrivateAndSynced(t *testing.T) {
	store := open(t, newPath(t))
	if mode := must(os.Stat(store.path)).Mode(); mode != 0o600 && runtime.GOOS != "windows" || store.db.NoSync {
		t.Errorf("the mode is %v, and NoSync is %t", mode, store.db.NoSync)
	}
}

func TestLeasesAndHeadsCopyNoBodies(t *testing.T) {
	const bodySize, rounds = 4 << 20, 20
	store := open(t, newPath(t))
	must(store.Write(t.Context(), put("match", "", "1", make([]byte, bodySize))))
	must(store.Write(t.Context(), put("lease", "", "0", nil)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for i := range rounds {
		must(store.Write(t.Context(), put("lease", strconv.Itoa(i), strconv.Itoa(i+1), nil)))
		must(store.Read(t.Context(), []string{"match"}, false))
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > bodySize {
		t.Errorf("%d rounds allocated %d bytes; want less than one body", rounds, allocated)
	}
}

func TestAStalledWriteHoldsNoCallPastItsContext(t *testing.T) {
	store := open(t, newPath(t))
	stall := must(store.db.Begin(true))
	for _, key := range []string{"begun", "dropped"} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		body := []byte("as given")
		if _, err := store.Write(ctx, put(key, "", "1", body)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Write gave %v; want its deadline", err)
		}
		cancel()
		clear(body)
	}
	must(store.Owners(t.Context()))
	must(0, stall.Rollback())
	must(store.Write(t.Context(), put("later", "", "1", nil)))
	if got := must(store.Read(t.Context(), []string{"begun", "dropped"}, true)); string(got[0].Body) != "as given" || got[1].Version != "" {
		t.Errorf("the store has %q; want only the first write", got)
	}
}

// writeForEver is the child process, which prints each version once it is stored.
func writeForEver(ctx context.Context, store *Store) {
	for version, over := 1, ""; ; version++ {
		over = must(store.Write(ctx, put("count", over, strconv.Itoa(version), make([]byte, 20000))))[0]
		fmt.Println(over)
	}
}

func TestAFileInUseIsRefusedUntilItsProcessIsKilled(t *testing.T) {
	const variable = "TAKTBOLT_TEST_FILE"
	if path := os.Getenv(variable); path != "" {
		writeForEver(t.Context(), open(t, path))
	}
	path := newPath(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path)
	printed := bufio.NewScanner(must(child.StdoutPipe()))
	must(0, child.Start())
	printed.Scan()
	_, err := Open(path)
	wantError(t, err, "in use by another process")

	must(0, child.Process.Kill())
	stored := must(open(t, path).Read(t.Context(), []string{"count"}, true))[0].Version
	accepted := printed.Text()
	for printed.Scan() {
		accepted = printed.Text()
	}
	_ = child.Wait() // reports the kill
	if must(strconv.Atoi(stored)) < must(strconv.Atoi(accepted)) {
		t.Errorf("the file has version %s, but %s was accepted", stored, accepted)
	}
}
