//go:build unix

package main

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/takt/takt/internal/testkit/simtest"
)

// await waits for a condition. Its limit only ends a test that has failed.
func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30*time.Second + *outage); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

// programs is the directory that holds the built server and client.
type programs string

// build gives the programs the race detector if the test has it.
func build(t *testing.T) programs {
	dir := t.TempDir()
	args := []string{"build", "-o", dir}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, ".", "./client")...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return programs(dir)
}

// process is a running program, which is killed when its test ends.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	ended chan struct{}

	mu      sync.Mutex
	printed bytes.Buffer
}

func (dir programs) start(t *testing.T, workDir, storeURL, name string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(filepath.Join(string(dir), name), args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = workDir, p, p
	p.cmd.Env = append(os.Environ(), "STORE_URL="+storeURL, "GORACE=atexit_sleep_ms=0")
	simtest.Must(t, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.ended) }()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() || strings.Contains(p.output(), "DATA RACE") {
			t.Errorf("%s %v printed:\n%s", name, args, p.output())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(data)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.String()
}

// awaitOutput returns the submatches of the first output that matches pattern.
func (p *process) awaitOutput(pattern string) (match []string) {
	p.t.Helper()
	line := regexp.MustCompile(pattern)
	await(p.t, pattern, func() bool { match = line.FindStringSubmatch(p.output()); return match != nil })
	return match
}

func (p *process) awaitExit() (code int) {
	p.t.Helper()
	await(p.t, "the program to end", func() bool {
		select {
		case <-p.ended:
			return true
		default:
			return false
		}
	})
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	simtest.Must(p.t, p.cmd.Process.Signal(signal))
}

func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	simtest.Equal(p.t, "the exit code", p.awaitExit(), 0)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

type serverProcess struct {
	*process
	address, metricsURL string
}

// metric returns a gauge or a counter, with this value of its first label.
func (s serverProcess) metric(name, label string) float64 {
	s.t.Helper()
	response, err := http.Get(s.metricsURL)
	simtest.Must(s.t, err)
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	simtest.Must(s.t, err)
	for _, m := range families[name].GetMetric() {
		if m.GetLabel()[0].GetValue() == label {
			return m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	s.t.Fatalf("there is no metric %s for %s", name, label)
	return 0
}

// figure returns one of takt's own metrics.
func (s serverProcess) figure(name string) float64 {
	s.t.Helper()
	return s.metric("takt_"+name, "matches")
}
