//go:build !takt_profile

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/testkit/simtest"
)

func parseSimulate(t *testing.T, flags string) *simulateCommand {
	t.Helper()
	c := new(simulateCommand)
	_, err := kong.Must(c).Parse(strings.Fields(flags))
	simtest.Must(t, err)
	return c
}

// writeRecording records frames at the given stamps, at a million ticks a second with none dropped.
func writeRecording(t *testing.T, name string, stamps ...time.Duration) {
	t.Helper()
	cfg := takt.Config{TickRate: takt.Hz(1_000_000), MaxBacklog: takt.NoBacklogLimit}
	var text strings.Builder
	recorder, recorderErr := capture.NewRecorder(&text, capture.Config{Loop: cfg, Lossless: true})
	stepper, stepperErr := takt.NewStepper(cfg)
	simtest.Must(t, errors.Join(recorderErr, stepperErr))
	stepper.Advance(0)
	for _, stamp := range stamps {
		recorder.Observe(stepper.Advance(stamp), takt.Timing{Drawn: true})
	}
	simtest.Must(t, recorder.Close())
	writeFile(t, name, text.String())
}

const megahertz = "--tick-rate 1000000 --max-backlog off "

func TestOversizedRunIsRefusedBeforeItBegins(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "day.txt", "86400000\n")
	writeFile(t, "many.txt", strings.Repeat("1000\n", 301))
	writeRecording(t, "huge.takt", time.Millisecond, time.Hour)
	for _, flags := range simtest.Sweep(
		megahertz+"--duration 1s --update 20ms",
		megahertz+"--duration 1s --draw 1h",
		megahertz+"--duration 1s --oversleep 1h --wait eco --frame-rate 60",
		megahertz+"--duration 1s --update 20ms --replay day.txt",
		megahertz+"--replay many.txt",
		"--replay huge.takt",
		"--tick-rate 1000000 --frame-rate 60 --policy queue --duration 200s",
		"--policy queue --scale 1000000 --duration 4s",
		"--policy queue --tick-rate 1000000 --frame-rate 1 --scale 100 --duration 2.5s",
		"--tick-rate 1000000 --frame-rate 1000 --duration 200s --max-backlog 200s --stall 199s:200s",
	) {
		status, stdout, stderr := invoke("simulate --record out.takt " + flags)
		if _, err := os.Stat("out.takt"); status != 2 || stdout != "" || !strings.Contains(stderr, "want at most 3e+08") || err == nil {
			t.Fatalf("%s: exit %d, %q, %q, began to record: %t; want a refusal", flags, status, stdout, stderr, err == nil)
		}
	}
}

func TestRunsWithinTheLimitAreNotRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "day.txt", "86400000\n")
	writeFile(t, "late.txt", "1\n86400000\n")
	writeRecording(t, "late.takt", time.Millisecond, time.Hour)
	for flags, ticks := range map[string]int{
		"--tick-rate 1000 --max-backlog off --update 20ms --duration 1s":               1 + 20 + 400 + 8000,
		"--tick-rate 1000 --replay day.txt":                                            250,
		megahertz + "--replay late.txt --duration 1ms":                                 1000,
		"--replay late.takt --duration 1ms":                                            1000,
		"--policy queue --scale 1000000 --max-backlog off --update 10us --duration 1s": 98_335,
		"--duration 1h --stall 30m:80000h":                                             108_015,
	} {
		simtest.Equal(t, flags, summaryOf(t, "simulate "+flags).Ticks, ticks)
	}
}

func TestTheLimitIsExact(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "list.txt", "10\n500\n")
	writeRecording(t, "run.takt", time.Millisecond, 3*time.Millisecond)
	for _, flags := range []string{
		"--tick-rate 1000 --max-backlog off --update 3ms --duration 1s",
		"--oversleep 40ms --seed 7 --display 75 --update 1ms --stall 1s:1s",
		"--replay list.txt",
		"--replay run.takt",
	} {
		r, c := summaryOf(t, "simulate "+flags), parseSimulate(t, flags)
		c.largest = int64(r.Frames + r.Ticks)
		simtest.Must(t, c.run(t.Context(), io.Discard, io.Discard))
		c.largest--
		if err := c.run(t.Context(), io.Discard, io.Discard); !errors.As(err, new(usageError)) {
			t.Errorf("%s: one over the limit gave %v", flags, err)
		}
	}
}

func TestRunStopsAtTheLimitThatTheRehearsalMissed(t *testing.T) {
	// The stall slows the early pace, so the rehearsal expects fewer than the 360,000 there are.
	c := parseSimulate(t, "--duration 1h --stall 1s:10m")
	c.largest = 300_000
	var stdout strings.Builder
	if err := c.run(t.Context(), &stdout, io.Discard); err == nil || !strings.Contains(err.Error(), "simulation to 30000") || stdout.Len() > 0 {
		t.Errorf("got %v and %q; want a refusal of the first frame over the limit", err, &stdout)
	}
}

// endsAfter is a context that ends once it has been asked a number of times.
type endsAfter struct {
	context.Context
	asks int
}

func (c *endsAfter) Err() error {
	c.asks--
	if c.asks < 0 {
		return context.Canceled
	}
	return nil
}

func TestInterruptEndsAReplayWithinAFrame(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "list.txt", "1\n1000\n")
	writeRecording(t, "run.takt", time.Millisecond, time.Second)
	for _, flags := range []string{megahertz + "--replay list.txt", "--replay run.takt"} {
		var stdout strings.Builder
		simtest.Must(t, parseSimulate(t, flags+" --json").run(&endsAfter{t.Context(), 5000}, &stdout, io.Discard))
		var r result
		simtest.Must(t, json.Unmarshal([]byte(stdout.String()), &r))
		simtest.Equal(t, flags+": frames and ticks", [2]int{r.Frames, r.Ticks}, [2]int{1, 1000})
	}
}
