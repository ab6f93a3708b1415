package clock

import (
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A busy machine makes most naps late but not all, so only the best few are judged.
func TestSomeNapsArePunctual(t *testing.T) {
	const tries, enough, within = 5000, 10, 500 * time.Microsecond
	c := NewSystem()
	for _, length := range []time.Duration{200 * time.Microsecond, longestNap} {
		punctual := 0
		for try := 0; try < tries && punctual < enough; try++ {
			late := napWithoutSignals(t, c, length)
			if late < 0 {
				t.Fatalf("a nap of %v ended %v early", length, -late)
			}
			if late < within {
				punctual++
			}
		}
		if punctual < enough {
			t.Fatalf("%d of %d naps of %v ended within %v, want %d", punctual, tries, length, within, enough)
		}
	}
	if c.tried {
		t.Error("a nap fell back on Sleep")
	}
}

// napWithoutSignals returns how late a nap ended. The runtime's signals are blocked, because
// one could cut an overlong nap short and make it look punctual.
func napWithoutSignals(t *testing.T, c *System, length time.Duration) time.Duration {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		t.Fatal(err)
	}
	deadline := c.Now() + length
	c.Nap(deadline)
	late := c.Now() - deadline
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil); err != nil {
		t.Fatal(err)
	}
	return late
}
