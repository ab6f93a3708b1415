//go:build linux

package xvfb

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// StartXwayland runs Xwayland on a headless Weston of its own. It skips the test if either is
// not installed. The server's Period is unknown, and left at 0.
func StartXwayland(tb testing.TB) Server {
	tb.Helper()
	const socket = "wayland"
	// The default shell, and Weston's own --xwayland, would start children that we could not wait for.
	weston := command(tb, "weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config", "--socket="+socket)
	xwayland := command(tb, "Xwayland", "-rootless", "-shm")

	dir, err := os.MkdirTemp("", "weston") //nolint:usetesting // tb.TempDir can be too long for a socket
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	// Nothing else is inherited, so neither program can find the user's own session.
	weston.Env = []string{"PATH=" + os.Getenv("PATH"), "XDG_RUNTIME_DIR=" + dir}
	xwayland.Env = append([]string{"WAYLAND_DISPLAY=" + socket}, weston.Env...)

	launch(tb, weston).awaitSocket(tb, filepath.Join(dir, socket))
	xwayland.Args = append(xwayland.Args, "-extension", "GLX")
	return serve(tb, xwayland)
}

func (p *process) awaitSocket(tb testing.TB, path string) {
	tb.Helper()
	for limit := time.After(startLimit); ; {
		client, err := net.Dial("unix", path)
		if err == nil {
			_ = client.Close()
			return
		}
		select {
		case <-p.ended:
			p.fail(tb, err)
		case <-limit:
			p.fail(tb, err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}
