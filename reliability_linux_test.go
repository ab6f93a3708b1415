package takt_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// These tests run on the real clock, so they assert only what holds on a machine
// of any speed. A hang shows as the test's timeout.

// sane is an observer that fails the test on an early frame or a burst.
type sane struct {
	t        *testing.T
	previous time.Duration
}

func (s *sane) Observe(f takt.Frame, timing takt.Timing) {
	if timing.Start < timing.Deadline || f.TickCount > 50 || f.Index > 1 && timing.Deadline <= s.previous {
		s.t.Errorf("after a frame stamped %v: %+v %+v", s.previous, f, timing)
	}
	s.previous = f.Stamp
}

// runReal runs a 200 Hz loop until done says so, and checks that every tick is accounted for.
func runReal(t *testing.T, done func(takt.Frame) bool) {
	t.Helper()
	rate := takt.Hz(200)
	loop := simtest.NewLoop(t, takt.Config{TickRate: rate, KeepJitter: true, Observers: []takt.Observer{&sane{t: t}}})
	for frame := range loop.Frames(t.Context()) {
		if done(frame) {
			simtest.Equal(t, "ticks run or dropped", frame.LastTick+loop.Ledger().DroppedTicks, rate.Ticks(frame.UITime))
			break
		}
	}
	simtest.Must(t, loop.Err())
}

func fortyFrames(frame takt.Frame) bool { return frame.Index == 40 }

func TestStoppedAndContinued(t *testing.T) {
	// The loop runs in a child, since a stopped process cannot continue itself.
	if os.Getenv("TAKT_TEST_CHILD") != "" {
		after := 0
		runReal(t, func(frame takt.Frame) bool {
			if frame.Index == 1 {
				fmt.Println("running")
			}
			if after > 0 || frame.DroppedTicks > 0 {
				after++
			}
			return after == 20
		})
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStoppedAndContinued$", "-test.timeout=1m")
	// Under an emulator, the child needs it too.
	if emulator := os.Getenv("TAKT_TEST_EXEC"); emulator != "" {
		child = exec.CommandContext(t.Context(), emulator, child.Args...)
	}
	child.Env = append(os.Environ(), "TAKT_TEST_CHILD=1")
	stdout, err := child.StdoutPipe()
	simtest.Must(t, err)
	simtest.Must(t, child.Start())
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	simtest.Must(t, child.Process.Signal(syscall.SIGSTOP))
	time.Sleep(500 * ms)
	simtest.Must(t, child.Process.Signal(syscall.SIGCONT))
	for lines.Scan() {
		t.Log(lines.Text())
	}
	simtest.Must(t, child.Wait())
}

func TestStormOfSignals(t *testing.T) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(t.Context())
	var storm sync.WaitGroup
	defer storm.Wait()
	defer cancel()

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := syscall.Gettid()
	storm.Go(func() {
		for ; ctx.Err() == nil; runtime.Gosched() {
			_ = syscall.Tgkill(os.Getpid(), thread, syscall.SIGURG)
			_ = syscall.Kill(os.Getpid(), syscall.SIGUSR1)
		}
	})
	runReal(t, fortyFrames)
	cancel()
	storm.Wait()
	<-signals
}

func TestNoFileDescriptorsLeft(t *testing.T) {
	time.Sleep(ms) // the runtime's own poller must exist, or the runtime itself gives up
	var limit syscall.Rlimit
	simtest.Must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	simtest.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: limit.Max}))
	defer func() { simtest.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	if file, err := os.Open(os.DevNull); err == nil {
		t.Fatal("a file still opens", file.Close())
	}
	runReal(t, fortyFrames)
}

func TestOneProcessorSharedWithABusyGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ctx, cancel := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	busy.Go(func() {
		for ctx.Err() == nil {
			continue
		}
	})
	runReal(t, fortyFrames)
	cancel()
	busy.Wait()
}

func TestTenThousandLoopsLeakNothing(t *testing.T) {
	open := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		simtest.Must(t, err)
		return len(entries)
	}
	before := open()
	var workers sync.WaitGroup
	for range 100 {
		workers.Go(func() {
			for range 100 {
				loop, err := takt.New(takt.Config{TickRate: takt.Hz(500), Wait: takt.WaitEco})
				if err != nil {
					t.Error(err)
					return
				}
				for range loop.Frames(t.Context()) {
					if err := loop.Close(); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	workers.Wait()
	simtest.Equal(t, "open files", open(), before) // TestMain looks for goroutines
}
