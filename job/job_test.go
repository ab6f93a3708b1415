package job_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/job"
)

const ms = time.Millisecond

var (
	errWork = errors.New("the disk is full")
	errPump = errors.New("the socket is closed")
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newJob(t testing.TB, gap time.Duration, work func(context.Context, int) error) *job.Job[int] {
	t.Helper()
	j, err := job.New(work, job.Config{MinGap: gap})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func nothing(context.Context, int) error { return nil }
func idle() error                        { return nil }

func untilCancelled(ctx context.Context, _ int) error {
	<-ctx.Done()
	return fmt.Errorf("loading: %w", ctx.Err())
}

func wantStart(t *testing.T, j *job.Job[int], now time.Duration, want bool) {
	t.Helper()
	if started, err := j.Start(now, 0); started != want || err != nil {
		t.Fatalf("Start(%v) = %v, %v; want %v", now, started, err, want)
	}
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func TestFifteenMillisecondGapAtEachFrameRate(t *testing.T) {
	for hz, every := range map[int]int64{30: 1, 60: 1, 66: 1, 67: 2, 120: 2, 144: 3, 240: 4} {
		loop, err := takt.New(takt.Config{FrameRate: takt.Hz(hz), Clock: clock.NewSim(clock.SimConfig{})})
		if err != nil {
			t.Fatal(err)
		}
		j := newJob(t, 15*ms, nothing)
		for frame := range loop.Frames(t.Context()) {
			wantStart(t, j, frame.Stamp, (frame.Index-1)%every == 0)
			wantErr(t, j.Wait(), nil)
			if frame.Index == 300 {
				break
			}
		}
	}
}

func TestRunsNeverOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		j := newJob(t, 15*ms, func(context.Context, int) error {
			time.Sleep(35 * ms)
			runs++
			return nil
		})
		for frame := range 20 {
			wantStart(t, j, time.Duration(frame)*10*ms, frame%4 == 0)
			time.Sleep(10 * ms)
		}
		if j.Running() || runs != 5 {
			t.Errorf("running is %v after %d runs; want false after 5", j.Running(), runs)
		}
	})
}

func TestClockSteppingBackCostsOneGap(t *testing.T) {
	j := newJob(t, 15*ms, nothing)
	wantStart(t, j, time.Hour, true)
	wantErr(t, j.Wait(), nil)
	wantStart(t, j, -20*ms, false)
	wantStart(t, j, -5*ms, true)
	wantErr(t, j.Close(), nil)
}

func TestErrorIsReturnedOnceByWhicheverCallComesFirst(t *testing.T) {
	for name, call := range map[string]func(*job.Job[int]) error{
		"Start": func(j *job.Job[int]) error { _, err := j.Start(0, 0); return err },
		"Run":   func(j *job.Job[int]) error { return j.Run(0, idle) },
		"Wait":  (*job.Job[int]).Wait,
		"Close": (*job.Job[int]).Close,
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, time.Hour, func(context.Context, int) error { return errWork })
			wantStart(t, j, 0, true)
			for j.Running() {
				runtime.Gosched()
			}
			wantErr(t, call(j), errWork)
			wantErr(t, j.Close(), nil)
		})
	}
}

func explode(_ context.Context, n int) error {
	if n > 0 {
		panic(errWork)
	}
	return nil
}

func TestPanicArrivesWithItsStackAndTheJobGoesOn(t *testing.T) {
	j := newJob(t, 0, explode)
	err := j.Run(1, idle)
	wantErr(t, err, errWork)
	if _, ok := errors.AsType[*job.PanicError](err); !ok || !strings.Contains(err.Error(), "job_test.explode") {
		t.Errorf("got %v; want a PanicError that names explode", err)
	}
	wantErr(t, j.Run(0, idle), nil)
}

func TestGoexitIsAnError(t *testing.T) {
	j := newJob(t, 0, func(context.Context, int) error { runtime.Goexit(); return nil })
	if err := j.Run(0, idle); err == nil || !strings.Contains(err.Error(), "Goexit") {
		t.Errorf("got %v; want an error that names Goexit", err)
	}
}

func TestCloseCancelsAndWaits(t *testing.T) {
	j := newJob(t, 0, untilCancelled)
	wantStart(t, j, 0, true)
	wantErr(t, j.Close(), nil)
	wantErr(t, j.Close(), nil)
	_, err := j.Start(ms, 0)
	wantErr(t, err, job.ErrClosed)
	wantErr(t, j.Run(0, idle), job.ErrClosed)
}

func TestCloseKeepsAFailureThatComesWithTheCancellation(t *testing.T) {
	j := newJob(t, 0, func(ctx context.Context, n int) error { return errors.Join(untilCancelled(ctx, n), errWork) })
	wantStart(t, j, 0, true)
	wantErr(t, j.Close(), errWork)

	j = newJob(t, 0, func(ctx context.Context, n int) error { panic(untilCancelled(ctx, n)) })
	wantStart(t, j, 0, true)
	wantErr(t, j.Close(), context.Canceled)
}

func TestRunPumpsUntilTheWorkEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const length = 5500 * time.Microsecond
		j := newJob(t, time.Hour, func(context.Context, int) error { time.Sleep(length); return nil })
		began, pumps := time.Now(), 0
		wantErr(t, j.Run(0, func() error { pumps++; return nil }), nil)
		if took := time.Since(began); pumps != 6 || took != length {
			t.Errorf("%d pumps in %v; want 6 in %v", pumps, took, length)
		}

		wantStart(t, j, 0, true)
		wantErr(t, j.Run(0, idle), nil)
		if took := time.Since(began); took != 3*length {
			t.Errorf("three runs took %v; want %v, one after another", took, 3*length)
		}
	})
}

func TestFailingPumpCancelsOnlyThatRun(t *testing.T) {
	j := newJob(t, 0, func(ctx context.Context, n int) error {
		if n == 0 {
			return ctx.Err()
		}
		<-ctx.Done()
		return errWork
	})
	err := j.Run(1, func() error { return errPump })
	wantErr(t, err, errPump)
	wantErr(t, err, errWork)
	wantErr(t, j.Run(0, idle), nil)

	defer func() {
		if value := recover(); value != "pump" || j.Running() {
			t.Errorf("recovered %v with running %v; want the pump's panic after the run ended", value, j.Running())
		}
		wantErr(t, j.Wait(), errWork)
	}()
	_ = j.Run(1, func() error { panic("pump") })
}

func TestPumpMayCloseTheJob(t *testing.T) {
	j := newJob(t, 0, untilCancelled)
	wantErr(t, j.Run(0, j.Close), nil)

	j = newJob(t, 0, untilCancelled)
	wantStart(t, j, 0, true)
	wantErr(t, j.Run(0, j.Close), job.ErrClosed)
}

func TestBadConfigNamesTheField(t *testing.T) {
	_, noWork := job.New[int](nil, job.Config{})
	_, gap := job.New(nothing, job.Config{MinGap: -ms})
	_, interval := job.New(nothing, job.Config{PumpInterval: -ms})
	for want, err := range map[string]error{
		"work is nil": noWork, "MinGap is -1ms": gap, "PumpInterval is -1ms": interval,
		"pump is nil": newJob(t, 0, nothing).Run(0, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestNothingIsAllocatedPerFrame(t *testing.T) {
	j := newJob(t, 0, nothing)
	if allocs := testing.AllocsPerRun(1000, func() {
		_, _ = j.Start(0, 1)
		_ = j.Run(2, idle)
	}); allocs != 0 {
		t.Errorf("%v allocations a frame; want 0", allocs)
	}
}

func BenchmarkRun(b *testing.B) {
	j := newJob(b, 0, nothing)
	b.ReportAllocs()
	for b.Loop() {
		_ = j.Run(0, idle)
	}
}
