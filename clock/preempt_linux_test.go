package clock

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// printSleeps does what steps say, and prints which sleeps are then chosen.
func printSleeps(t *testing.T, steps string) {
	runtime.LockOSThread() // the thread ends with the test
	var preempt unix.Sigset_t
	preempt.Val[0] = 1 << (unix.SIGURG - 1)
	mask := func(how int) {
		err := unix.PthreadSigmask(how, &preempt, nil)
		if err != nil {
			t.Fatal(err)
		}
	}
	actions := map[string]func(){
		"sleep":      func() { NewSystem(); everHolds(time.Millisecond); preciseNap(time.Microsecond) },
		"ignore-all": func() { signal.Ignore() },
		"ignore":     func() { signal.Ignore(unix.SIGURG) },
		"ignore-hup": func() { signal.Ignore(unix.SIGHUP) },
		"notify":     func() { signal.Notify(make(chan os.Signal, 1), unix.SIGURG) },
		"reset":      func() { signal.Reset() },
		"block":      func() { mask(unix.SIG_BLOCK) },
		"unblock":    func() { mask(unix.SIG_UNBLOCK) },
		"unsetenv":   func() { _ = os.Unsetenv("GODEBUG") },
		"one-proc":   func() { runtime.GOMAXPROCS(1) },
		"two-procs":  func() { runtime.GOMAXPROCS(2) },
	}
	for step := range strings.FieldsSeq(steps) {
		actions[step]()
	}
	fmt.Printf("holds %t, naps %t\n", everHolds(time.Millisecond), preciseNap(time.Microsecond))
}

func TestAProcessorIsKeptOnlyWherePreemptionWorks(t *testing.T) {
	if steps, child := os.LookupEnv("TAKT_TEST_STEPS"); child {
		printSleeps(t, steps)
		return
	}
	// With -trimpath, as in a release, the build information leaves out the linker's flags.
	linkedOff := filepath.Join(t.TempDir(), "off.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-o", linkedOff,
		"-trimpath", "-ldflags=-X=runtime.godebugDefault=asyncpreemptoff=1")
	build.Env = append(os.Environ(), "GOARCH="+runtime.GOARCH, "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	plain := os.Args[0]
	for _, c := range []struct {
		program, godebug, steps string
		kept                    bool
	}{
		{plain, "", "", true},
		{plain, "asyncpreemptoff=1", "", false},
		{plain, "asyncpreemptoff=2", "", false},
		{plain, "asyncpreemptoff=1,asyncpreemptoff=0", "", true},
		{plain, "asyncpreemptoff=0,asyncpreemptoff=1", "", false},
		{plain, "asyncpreemptoff=1", "unsetenv", false},
		{plain, "asyncpreemptoff=1", "one-proc sleep two-procs", false},
		{plain, "", "one-proc sleep two-procs", true},
		{plain, "gccheckmark=1", "", false},
		{linkedOff, "", "", false},
		{linkedOff, "asyncpreemptoff=0", "", true},
		{plain, "", "ignore-all", false},
		{plain, "", "sleep ignore-all", false},
		{plain, "", "sleep ignore", false},
		{plain, "", "sleep ignore reset", false},
		{plain, "", "ignore sleep notify", false},
		{plain, "", "sleep ignore-hup notify reset", true},
		{plain, "", "sleep block", false},
		{plain, "", "block sleep unblock", true},
	} {
		child := exec.CommandContext(t.Context(), c.program, "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		if emulator := os.Getenv("TAKT_TEST_EXEC"); emulator != "" {
			child = exec.CommandContext(t.Context(), emulator, child.Args...)
		}
		child.Env = append(os.Environ(), "GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0", "GODEBUG="+c.godebug, "TAKT_TEST_STEPS="+c.steps)
		out, err := child.CombinedOutput()
		if want := fmt.Sprintf("holds %t, naps %[1]t", c.kept); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s, GODEBUG=%s, steps %q: got %q and error %v; want %s", filepath.Base(c.program), c.godebug, c.steps, out, err, want)
		}
	}
}

func TestANapAllocatesNothing(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c := NewSystem()
	defer c.Close() //nolint:errcheck // it frees only a timer
	if allocs := testing.AllocsPerRun(20, func() { c.Nap(c.Now() + 100*time.Microsecond) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
