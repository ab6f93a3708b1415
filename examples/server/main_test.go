//go:build unix

package main

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/takt/takt/internal/testkit/simtest"
)

// process is a running program. It is killed after a minute, which ends any wait for it.
type process struct {
	*exec.Cmd
	t      *testing.T
	output *bufio.Scanner
}

func start(t *testing.T, program string, args ...string) process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	simtest.Must(t, err)
	simtest.Must(t, cmd.Start())
	t.Cleanup(func() { cancel(); _ = cmd.Wait() })
	return process{cmd, t, bufio.NewScanner(output)}
}

// await reads up to a line that matches pattern, and returns its submatches.
func (p process) await(pattern string) []string {
	p.t.Helper()
	for line := regexp.MustCompile(pattern); p.output.Scan(); {
		if match := line.FindStringSubmatch(p.output.Text()); match != nil {
			return match
		}
	}
	p.t.Fatalf("%s never printed %q", p.Path, pattern)
	return nil
}

// scrape returns the gauges and counters, each named as "metric first-label's-value".
func scrape(t *testing.T, url string) map[string]float64 {
	t.Helper()
	response, err := http.Get(url)
	simtest.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	simtest.Must(t, err)
	values := map[string]float64{}
	for name, family := range families {
		for _, m := range family.GetMetric() {
			values[name+" "+m.GetLabel()[0].GetValue()] += m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return values
}

func (p process) stop() {
	p.t.Helper()
	simtest.Must(p.t, p.Process.Signal(syscall.SIGTERM))
	for p.output.Scan() {
		p.t.Log(p.output.Text())
	}
	simtest.Must(p.t, p.Wait())
}

// programs is the directory that holds the built server and client.
type programs string

func (dir programs) server(t *testing.T, listen, rewind string, flags ...string) (p process, address, metricsURL string) {
	t.Helper()
	p = start(t, filepath.Join(string(dir), "server"),
		append([]string{"-listen", listen, "-metrics", "127.0.0.1:0", "-matches", "10", "-rewind", rewind}, flags...)...)
	addresses := p.await(`udp (\S+), metrics on (\S+)`)
	return p, addresses[1], addresses[2]
}

func (dir programs) client(t *testing.T, server string, seed uint64) process {
	t.Helper()
	return dir.clientOf(t, startProxy(t, seed).to(server), "7")
}

func (dir programs) clientOf(t *testing.T, address, match string) process {
	t.Helper()
	return start(t, filepath.Join(string(dir), "client"), "-server", address, "-match", match)
}

func TestPrograms(t *testing.T) {
	dir := programs(t.TempDir())
	if output, err := exec.Command("go", "build", "-o", string(dir), ".", "./client").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// They mostly wait, so all run at once. t.Parallel would allow only one for each core.
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"shots hit with rewind":       func(t *testing.T) { dir.testHitRate(t, "1s", 0.75, 1) },
		"shots miss without":          func(t *testing.T) { dir.testHitRate(t, "0", 0, 0.35) },
		"a client outlasts a restart": dir.testRestart,
		"bad flags are named":         dir.testBadFlags,
	} {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
	t.Run("matches move to a peer", dir.testMove)
	t.Run("matches stay if the peer is killed", dir.testKilledPeer)
}

func (dir programs) testHitRate(t *testing.T, rewind string, least, most float64) {
	server, address, metricsURL := dir.server(t, "127.0.0.1:0", rewind)
	conn, err := net.Dial("udp", address)
	simtest.Must(t, err)
	for _, data := range malformedPackets() {
		_, err := conn.Write(data)
		simtest.Must(t, err)
	}
	simtest.Must(t, conn.Close())
	first, second := dir.client(t, address, 1), dir.client(t, address, 2)

	var metrics map[string]float64
	var hits, shots float64
	for shots < 40 { // if they never come, the server is killed and scrape fails
		time.Sleep(100 * time.Millisecond)
		metrics = scrape(t, metricsURL)
		hits = metrics["arena_shots_total hit"]
		shots = hits + metrics["arena_shots_total miss"]
	}
	t.Logf("%v of %v shots hit; %v inputs came in time and %v did not", hits, shots,
		metrics["arena_inputs_total in_time"], metrics["arena_inputs_total missing"])
	if rate := hits / shots; rate < least || rate > most {
		t.Errorf("the hit rate is %.2f; want from %v to %v", rate, least, most)
	}
	for name, want := range map[string]float64{
		"takt_fleet_loops matches":          10,
		"takt_fleet_sleeping_loops matches": 9,
		"arena_packets_total malformed":     float64(len(malformedPackets())),
	} {
		if metrics[name] != want {
			t.Errorf("%s is %v; want %v", name, metrics[name], want)
		}
	}
	first.stop()
	second.stop()
	server.stop()
}

func (dir programs) testRestart(t *testing.T) {
	server, address, _ := dir.server(t, "127.0.0.1:0", "1s")
	client := dir.client(t, address, 3)
	for range 3 { // the new server's ticks must be over a second behind to count as a restart
		client.await(`^health`)
	}
	server.stop()
	client.await(`^waiting for the server, 60 ticks beyond`)

	dir.server(t, address, "1s")
	dir.client(t, address, 4)
	client.await(`hits [1-9].* restarts 1$`)
}

func (dir programs) testBadFlags(t *testing.T) {
	for _, command := range []string{
		"server -rewind -1s", "server -rewind 2s", "server -matches -1", "server -listen 127.0.0.1", "client -server 127.0.0.1",
		"server -peer 127.0.0.1:7788", "server -drain 0s", "server -agones 5", "server -advertise 127.0.0.1 -listen 127.0.0.1:0",
	} {
		words := strings.Fields(command)
		output, err := exec.CommandContext(t.Context(), filepath.Join(string(dir), words[0]), words[1:]...).CombinedOutput()
		if err == nil || !strings.HasPrefix(string(output), words[1]) {
			t.Errorf("%s gave %v and %q; want an error that names the flag", command, err, output)
		}
	}
}
