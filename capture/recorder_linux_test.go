package capture

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestDevFull(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("needs /dev/full")
	}
	defer func() { _ = full.Close() }()
	r, err := NewRecorder(full, Config{})
	must(t, err)
	newFeeder(t).feed(r, 10_000)
	if err := r.Close(); !errors.Is(err, syscall.ENOSPC) || r.Lost() != 10_000 {
		t.Errorf("got %v with %d lost, want ENOSPC and every frame lost", err, r.Lost())
	}
}
