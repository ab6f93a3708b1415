//go:build linux

// Package xvfb starts private X servers for tests.
package xvfb

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Server is a running Xvfb.
type Server struct {
	Display string        // such as ":1"
	Period  time.Duration // refreshes fall on the multiples of this on CLOCK_MONOTONIC
	Kill    func()        // ends it without warning; the test's end does so too
}

// Start runs a server that refreshes hz times a second, on a display number that it finds
// free. It skips the test if Xvfb is not installed.
func Start(tb testing.TB, hz int, args ...string) Server {
	tb.Helper()
	path, err := exec.LookPath("Xvfb")
	if err != nil {
		tb.Skip("needs Xvfb")
	}
	announced, announce, err := os.Pipe()
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = announced.Close() }()

	// Only the abstract socket is opened, so a killed server leaves nothing in /tmp.
	cmd := exec.Command(path, append([]string{
		"-displayfd", "3", "-fakescreenfps", strconv.Itoa(hz), "-screen", "0", "64x64x24",
		"-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-extension", "GLX",
	}, args...)...)
	var log bytes.Buffer
	cmd.Stderr, cmd.ExtraFiles = &log, []*os.File{announce}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err = cmd.Start()
	_ = announce.Close()
	if err != nil {
		tb.Fatal(err)
	}
	kill := sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // reports the kill
	})
	tb.Cleanup(kill)

	var number int
	_ = announced.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := fmt.Fscanln(announced, &number); err != nil {
		kill()
		tb.Fatalf("Xvfb did not start: %v\n%s", err, &log)
	}
	return Server{":" + strconv.Itoa(number), time.Duration(1e6/hz) * time.Microsecond, kill}
}
