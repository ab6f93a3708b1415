package workers

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/clock"
)

// everNaps asks many times, since the runtime's own goroutines sometimes need the processor.
func everNaps(p *Pool[int]) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := &worker[int]{pool: p}
	for i := 0; i < 200 && p.mayNap(0); i++ {
		if w.nap(time.Microsecond); !w.napRefused {
			return true
		}
		time.Sleep(100 * time.Microsecond)
	}
	return false
}

func TestAWorkerNapsOnlyWherePreemptionWorks(t *testing.T) {
	if os.Getenv("TAKT_TEST_CHILD") != "" {
		p := New[int](Config{Workers: 2, MayNap: true}, &Mutex{Clock: clock.NewSystem()}, nil)
		before := everNaps(p)
		signal.Ignore()
		fmt.Println("naps:", before, everNaps(p))
		return
	}
	for godebug, want := range map[string]string{"": "naps: true false", "asyncpreemptoff=2": "naps: false false"} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		if emulator := os.Getenv("TAKT_TEST_EXEC"); emulator != "" {
			child = exec.CommandContext(t.Context(), emulator, child.Args...)
		}
		child.Env = append(os.Environ(), "GOMAXPROCS=4", "GORACE=atexit_sleep_ms=0", "GODEBUG="+godebug, "TAKT_TEST_CHILD=1")
		out, err := child.CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("GODEBUG=%s: got %q and error %v; want %s", godebug, out, err, want)
		}
	}
}
