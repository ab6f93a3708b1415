//go:build !takt_profile

package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

func TestInterruptEndsAWaitForAPipe(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	simtest.Must(t, syscall.Mkfifo(pipe, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout strings.Builder
	simtest.Must(t, parseSimulate(t, "--replay "+pipe).run(ctx, &stdout, io.Discard))
	if !strings.Contains(stdout.String(), "0 in 0.000 s") {
		t.Errorf("got %q; want the summary of no frames", &stdout)
	}
}
