package fleet_test

import (
	"context"
	"crypto/sha256"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/testkit/simtest"
)

func init() { blockingWays = append(blockingWays, blockingWay{"in a system call", nap.InSystemCall}) }

// On the real clock. A busy machine only adds to the time that a thread is off its CPU.
func TestRealBlockingIsNotLoad(t *testing.T) {
	for _, way := range blockingWays {
		r := newRig(t, fleet.Config{Workers: 1})
		m := r.add(fleet.LoopConfig{TickRate: takt.Hz(50), Tick: func(tick fleet.Tick) error {
			way.block(15 * ms)
			if tick.Index == 30 { // a wait that ends on a thread that is new to the fleet counts as work
				go func() { _ = r.Shutdown(context.Background()) }()
			}
			return nil
		}})
		simtest.Equal(t, "Run", r.Run(t.Context()), nil)
		if stats := r.Stats(); stats.Blocked < stats.Busy/2 || m.Stats().Cost > 7*ms {
			t.Errorf("%s: %v of %v was found blocked, and a tick costs %v", way.name, stats.Blocked, stats.Busy, m.Stats().Cost)
		}
	}
}

// On the real clock. Other work on the machine only starves it more.
func TestTimeThatNeighboursTakeIsNotBlocked(t *testing.T) {
	for range 4 * runtime.NumCPU() {
		neighbour := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		simtest.Must(t, neighbour.Start())
		t.Cleanup(func() { _ = neighbour.Wait() }) // it has been killed
	}
	r, data := newRig(t, fleet.Config{}), make([]byte, 64<<10)
	r.addMany(100*runtime.NumCPU(), fleet.LoopConfig{Tick: func(fleet.Tick) error { sha256.Sum256(data); return nil }})
	stats := r.runFor(2 * time.Second)
	simtest.Near(t, "the share found blocked", stats.Blocked.Seconds()/stats.Busy.Seconds(), 0, 0.2)
}

// On the real clock. The fleet is in a process of its own, which is stopped for two thirds of the time.
func TestTimeInAStoppedProcessIsNotBlocked(t *testing.T) {
	if os.Getenv("TAKT_TEST_CHILD") != "" {
		r, data := newRig(t, fleet.Config{}), make([]byte, 256<<10)
		r.addMany(50, fleet.LoopConfig{Tick: func(fleet.Tick) error { sha256.Sum256(data); return nil }})
		stats := r.runFor(2 * time.Second)
		simtest.Near(t, "the share found blocked", stats.Blocked.Seconds()/stats.Busy.Seconds(), 0, 0.2)
		return
	}
	var out strings.Builder
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	child.Env, child.Stdout = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "TAKT_TEST_CHILD=1"), &out
	simtest.Must(t, child.Start())
	var stopper sync.WaitGroup
	stopper.Go(func() {
		for child.Process.Signal(syscall.SIGSTOP) == nil {
			time.Sleep(100 * ms)
			_ = child.Process.Signal(syscall.SIGCONT) // if it has ended, the next signal says so
			time.Sleep(50 * ms)
		}
	})
	err := child.Wait()
	stopper.Wait()
	if err != nil {
		t.Errorf("%v: %s", err, &out)
	}
}
