package fleetbench

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alecthomas/kong"

	"github.com/takt/takt"
	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/internal/sys/nap"
)

func parse(args string) (*Command, error) {
	var c Command
	_, err := kong.Must(&c).Parse(strings.Fields(args))
	return &c, err
}

func TestFlagsChooseTheCases(t *testing.T) {
	for args, want := range map[string]string{
		"":                    "2000 × 64Hz × 2µs; 10000 × 64Hz × 2µs; 50000 × 20Hz × 1µs; 1000 × 64Hz × 20µs; 100000 × 20Hz × 400ns; 100 × 64Hz × 200µs",
		"--loops 7":           "7 × 64Hz × 2µs",
		"--rate 30 --cost 0s": "10000 × 30Hz × 0s",
	} {
		c, err := parse(args)
		var got []string
		for _, w := range c.workloads() {
			got = append(got, w.String())
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, %v; want %s", args, got, err, want)
		}
	}
}

func TestBadUsageNamesTheFlag(t *testing.T) {
	for args, want := range map[string]string{
		"--loops 0":                   "--loops is 0",
		"--loops 1000001":             "--loops is 1000001",
		"--rate 0.5":                  "--rate is",
		"--rate fast":                 "not a rate",
		"--cost=-1us":                 "--cost is -1µs",
		"--cost 1s":                   "--cost is 1s",
		"--loops 1000000 --cost 10ms": "needs 640000 cores",
		"--duration 0s":               "--duration is 0s",
		"--duration 2h":               "--duration is 2h",
		"--duration 20ms":             "--duration is 20ms",
		"--real-shape --loops 5":      "does not go with --loops",
	} {
		if _, err := parse(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", args, err, want)
		}
	}
}

// A design with known faults shows whether they are measured as they are.
func TestLatenessAndLossAreMeasuredExactly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flawed := func(a *arena) (server, error) {
			ctx, cancel := context.WithCancel(t.Context())
			done := make(chan struct{})
			go func() {
				defer close(done)
				for i := int64(0); ctx.Err() == nil; i++ {
					due := a.rate.Duration(i)
					time.Sleep(due + 3*time.Millisecond - a.now())
					a.tick(&a.matches[0], due)
					if i%4 != 0 {
						a.tick(&a.matches[1], due-2*time.Millisecond)
					}
				}
			}()
			return server{calm: func() {}, pause: cancel, stop: func() { cancel(); <-done }}, nil
		}
		trial := newTrial("flawed", flawed, workload{2, takt.Hz(100), 0}, time.Second, 1)
		if err := trial.runRound(t.Context(), true); err != nil {
			t.Fatal(err)
		}
		if got := trial.figures(); got.Ticks != 175 || got.LostTicks != 25 || got.LateUS != (output.Spread{P50: 3000, P99: 5000, Max: 5000}) {
			t.Errorf("got %+v; want 175 ticks, 25 lost, and lateness of 3, 5 and 5 ms", got)
		}
	})
}

func TestEachDesignRunsAndAccountsForEveryTick(t *testing.T) {
	c, _ := parse("--loops 50 --rate 100 --duration 100ms --json")
	var stdout, stderr strings.Builder
	if err := c.Run(t.Context(), &stdout, &stderr); err != nil {
		t.Fatal(err)
	}
	var got report
	if err := json.Unmarshal([]byte(stdout.String()), &got); err != nil || got.Version != 1 || len(got.Cases) != 1 {
		t.Fatalf("%v in %s", err, &stdout)
	}
	designs := []figures{got.Cases[0].Fleet, got.Cases[0].Tickers}
	if nap.Available {
		designs = append(designs, *got.Cases[0].Floor)
	}
	for _, f := range designs {
		if f.Ticks == 0 || f.Ticks+f.LostTicks != 500 {
			t.Errorf("got %+v; want 500 ticks run or lost", f)
		}
	}
	if want := "50 × 100Hz × 2µs: tickers, round 1 of 1\n"; !strings.Contains(stderr.String(), want) {
		t.Errorf("progress is %q; want it to have %q", &stderr, want)
	}
}

func TestTable(t *testing.T) {
	r := report{Cases: []caseResult{{
		workload: workload{10, takt.Hz(64), time.Microsecond},
		Fleet:    figures{LateUS: output.Spread{P50: 150, P99: 2300}, Ticks: 100, OverheadUS: new(0.3), BytesPerLoop: 480, IdleCPU: new(0.001)},
		Tickers:  figures{Ticks: 75, LostTicks: 25},
	}}}
	var out strings.Builder
	if err := r.writeTable(&out); err != nil {
		t.Fatal(err)
	}
	want := "10 × 64Hz × 1µs fleet 0.15 ms 2.30 ms 0 0.30 µs 480 B 0.10% tickers 0.00 ms 0.00 ms 25 (25.0%) - 0 B -"
	if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("got\n%s\nwant the cells %s", &out, want)
	}
}

func TestCancellingPrintsNoResult(t *testing.T) {
	c, _ := parse("--loops 10 --duration 1h")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout strings.Builder
	if err := c.Run(ctx, &stdout, io.Discard); !errors.Is(err, context.Canceled) || stdout.Len() > 0 {
		t.Errorf("got %v and %q", err, &stdout)
	}
}

func TestTheRealShapeRunsBothDesignsWithAndWithoutBadMatches(t *testing.T) {
	c, _ := parse("--real-shape --duration 100ms")
	var stdout strings.Builder
	if err := c.Run(t.Context(), &stdout, io.Discard); err != nil {
		t.Fatal(err)
	}
	const cells = ` +[\d.]+ ms +[\d.]+ ms +[\d.]+% +\S+ +\d+%\n`
	want := regexp.MustCompile(`0 bad matches +fleet` + cells + ` +tickers` + cells + `8 bad matches +fleet` + cells + ` +tickers` + cells)
	if got := stdout.String(); !want.MatchString(got) || strings.Contains(got, "floor") {
		t.Errorf("got\n%s\nwant four rows of the real shape and no other case", got)
	}
}
