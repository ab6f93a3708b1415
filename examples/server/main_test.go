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
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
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
	must(t, err)
	must(t, cmd.Start())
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
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	must(t, err)
	values := map[string]float64{}
	for name, family := range families {
		for _, m := range family.GetMetric() {
			values[name+" "+m.GetLabel()[0].GetValue()] += m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	return values
}

func TestServerAndClient(t *testing.T) {
	dir := t.TempDir()
	if output, err := exec.Command("go", "build", "-o", dir, ".", "./client").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	server := start(t, filepath.Join(dir, "server"), "-listen", "127.0.0.1:0", "-metrics", "127.0.0.1:0", "-matches", "10")
	addresses := server.await(`udp (\S+), metrics on (\S+)`)

	conn, err := net.Dial("udp", addresses[1])
	must(t, err)
	for _, data := range malformedPackets() {
		_, err := conn.Write(data)
		must(t, err)
	}
	must(t, conn.Close())

	client := start(t, filepath.Join(dir, "client"), "-server", addresses[1], "-match", "7")
	client.await(`^jumped to tick \d+`)
	client.await(`^rope ([6-9]\d|\d{3,}) `) // only inputs that came in time move it

	metrics := scrape(t, addresses[2])
	for name, want := range map[string]float64{
		"takt_fleet_loops matches":          10,
		"takt_fleet_sleeping_loops matches": 9,
		"tug_packets_total malformed":       float64(len(malformedPackets())),
	} {
		if metrics[name] != want {
			t.Errorf("%s is %v; want %v", name, metrics[name], want)
		}
	}
	for name, least := range map[string]float64{
		"takt_fleet_ticks_total matches":  60,
		"tug_packets_total input_in_time": 60,
		"tug_packets_total answered":      4,
	} {
		if metrics[name] < least {
			t.Errorf("%s is %v; want at least %v", name, metrics[name], least)
		}
	}

	must(t, server.Process.Signal(syscall.SIGTERM))
	server.await(`^stopped after [1-9]\d* ticks`)
	must(t, server.Wait())
	must(t, client.Process.Signal(syscall.SIGTERM))
	must(t, client.Wait())
}
