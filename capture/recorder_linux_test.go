package capture

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
)

func TestDevFull(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("needs /dev/full")
	}
	defer func() { _ = full.Close() }()
	r, err := NewRecorder(full, Config{})
	simtest.Must(t, err)
	newFeeder(t).feed(r, 10_000)
	if err := r.Close(); !errors.Is(err, syscall.ENOSPC) || r.Lost() != 10_000 {
		t.Errorf("got %v with %d lost, want ENOSPC and every frame lost", err, r.Lost())
	}
}

func TestASaveThatFailsLeavesTheEarlierFile(t *testing.T) {
	ring, err := NewRing(time.Minute, Config{})
	simtest.Must(t, err)
	frames, folder := newFeeder(t), t.TempDir()
	path := filepath.Join(folder, "bug.takt")
	ring.Observe(frames.next())
	simtest.Must(t, ring.Save(path))
	want := saved(t, ring)
	for range 1000 {
		ring.Observe(frames.next())
	}

	var limit syscall.Rlimit
	simtest.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	simtest.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100_000, Max: limit.Max}))
	err = ring.Save(path)
	simtest.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	simtest.Equal(t, "the error", fmt.Sprint(err), "save "+path+": file too large")

	got, err := os.ReadFile(path)
	simtest.Must(t, err)
	simtest.Equal(t, "the file", string(got), want)
	entries, err := os.ReadDir(folder)
	simtest.Must(t, err)
	simtest.Equal(t, "files in the folder", len(entries), 1)
}
