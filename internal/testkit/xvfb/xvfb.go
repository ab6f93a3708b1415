//go:build linux

// Package xvfb starts private X servers for tests.
package xvfb

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// Server is a running X server.
type Server struct {
	Display string        // such as ":1"
	Period  time.Duration // Xvfb's refreshes fall on the multiples of this on CLOCK_MONOTONIC
	Kill    func()        // ends it without warning; the test's end does so too
}

// Start runs an Xvfb that refreshes hz times a second, on a display number that it finds
// free. It skips the test if Xvfb is not installed.
func Start(tb testing.TB, hz int, args ...string) Server {
	tb.Helper()
	server := serve(tb, command(tb, "Xvfb", append([]string{"-fakescreenfps", strconv.Itoa(hz), "-screen", "0", "64x64x24", "-extension", "GLX"}, args...)...))
	server.Period = time.Duration(1e6/hz) * time.Microsecond
	return server
}

// serve starts an X server and waits until it takes clients.
func serve(tb testing.TB, cmd *exec.Cmd) Server {
	tb.Helper()
	announced, announce, err := os.Pipe()
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = announced.Close() }()

	// Only the abstract socket is opened, so a killed server leaves nothing in /tmp.
	cmd.Args = append(cmd.Args, "-displayfd", "3", "-nolisten", "tcp", "-nolisten", "unix", "-noreset")
	cmd.ExtraFiles = []*os.File{announce}
	server := launch(tb, cmd)
	_ = announce.Close()

	var number int
	_ = announced.SetReadDeadline(time.Now().Add(startLimit))
	if _, err := fmt.Fscanln(announced, &number); err != nil {
		server.fail(tb, err)
	}
	return Server{Display: ":" + strconv.Itoa(number), Kill: server.kill}
}
