//go:build linux

package xvfb

import (
	"bytes"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const startLimit = time.Minute

// process is a child that ends with its test.
type process struct {
	cmd   *exec.Cmd
	log   bytes.Buffer
	ended chan struct{}
}

// command skips the test if the program is not installed.
func command(tb testing.TB, program string, args ...string) *exec.Cmd {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		tb.Skip("needs", program)
	}
	return exec.Command(path, args...)
}

func launch(tb testing.TB, cmd *exec.Cmd) *process {
	tb.Helper()
	p := &process{cmd: cmd, ended: make(chan struct{})}
	cmd.Stderr = &p.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that crashes runs no cleanup
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait() // reports the kill
	}()
	tb.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// fail ends the test with what the process printed.
func (p *process) fail(tb testing.TB, err error) {
	tb.Helper()
	p.kill()
	tb.Fatalf("%s did not start: %v\n%s", p.cmd.Path, err, &p.log)
}
