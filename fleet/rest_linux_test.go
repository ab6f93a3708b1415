package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
)

// everNaps asks many times, since the runtime's own goroutines sometimes need the processor.
func everNaps(f *Fleet) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := newWorker(f)
	for range 200 {
		napped := f.mayNap(0) && f.nap(w, time.Microsecond)
		if napped {
			return true
		}
		time.Sleep(100 * time.Microsecond)
	}
	return false
}

func TestAWorkerNapsOnlyWherePreemptionWorks(t *testing.T) {
	if os.Getenv("TAKT_TEST_CHILD") != "" {
		f, err := New(Config{Workers: 2})
		simtest.Must(t, err)
		before := everNaps(f)
		signal.Ignore()
		fmt.Println("naps:", before, everNaps(f))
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
