package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jfreymuth/pulse"
)

func TestBadOptionsAreNamed(t *testing.T) {
	absent := "-server=unix:" + filepath.Join(t.TempDir(), "absent")
	for arg, want := range map[string]string{
		"-duration=1s":  "cannot play through PulseAudio",
		"-duration=-1s": "-duration",
		"-delay=1h":     "-delay",
		"extra":         `unexpected argument "extra"`,
	} {
		if err := run([]string{absent, arg}, nil, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arg, err, want)
		}
	}
}

func TestPlaysThroughPulseAudio(t *testing.T) {
	server, client := startPulseAudio(t)
	heardTone := listen(t, client)
	keyboard, keys := pipe(t)
	screen, out := pipe(t)
	start := time.Now()
	go func() {
		// The duration only ends a run that has failed.
		if err := run([]string{"-server", server, "-duration", "10s"}, keyboard, out); err != nil {
			fmt.Fprintln(out, err)
		}
		_ = out.Close()
	}()

	lines := bufio.NewReader(screen)
	waitFor := func(what string, matches func(line string) bool) string {
		t.Helper()
		for {
			line, err := lines.ReadString('\r')
			if err != nil {
				t.Fatalf("the game ended before %s: %s", what, line)
			}
			line = strings.TrimSpace(line)
			if matches(line) {
				return line
			}
		}
	}

	waitFor("a tone was played", func(string) bool { return heardTone.Load() })
	fmt.Fprint(keys, " ")
	waitFor("the press was judged", func(line string) bool {
		return strings.HasSuffix(line, "ms early") || strings.HasSuffix(line, "ms late")
	})
	fmt.Fprint(keys, "f")
	waitFor("fast-forward ran twice the ticks of real time", func(line string) bool {
		var beat int64
		_, err := fmt.Sscanf(line, "beat %d", &beat)
		return err == nil && beat*ticksPerBeat > 2*tickRate.Ticks(time.Since(start))
	})
	fmt.Fprint(keys, "q")
	t.Log(waitFor("the summary", func(line string) bool { return strings.Contains(line, "underruns") }))
}

// startPulseAudio starts a private server with no sound card, and connects to it.
func startPulseAudio(t *testing.T) (server string, client *pulse.Client) {
	if _, err := exec.LookPath("pulseaudio"); err != nil {
		t.Skip("needs PulseAudio")
	}
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	socket := filepath.Join(dir, "socket")
	daemon := exec.CommandContext(t.Context(), "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1",
		"-L", "module-null-sink", "-L", "module-native-protocol-unix auth-anonymous=1 socket="+socket)
	daemon.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })

	server = "unix:" + socket
	for deadline := time.Now().Add(4 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		client, err := pulse.NewClient(pulse.ClientServerString(server))
		if err == nil {
			t.Cleanup(client.Close)
			return server, client
		}
		if time.Now().After(deadline) {
			t.Fatalf("PulseAudio did not start: %v", err)
		}
	}
}

// listen records what the server plays. The result is set once any of it is not silence.
func listen(t *testing.T, client *pulse.Client) *atomic.Bool {
	var heard atomic.Bool
	recording, err := client.NewRecord(pulse.Int16Writer(func(samples []int16) (int, error) {
		if slices.ContainsFunc(samples, func(sample int16) bool { return sample != 0 }) {
			heard.Store(true)
		}
		return len(samples), nil
	}), pulse.RecordLatency(0.05))
	if err != nil {
		t.Fatal(err)
	}
	recording.Start()
	return &heard
}

func pipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = writer.Close(), reader.Close() })
	return reader, writer
}
