package clock

import (
	"runtime"
	"testing"
	"time"
)

// A busy machine makes most naps late but not all, so only the best few are judged.
func TestSomeNapsArePunctual(t *testing.T) {
	const tries, enough, within = 5000, 10, 500 * time.Microsecond
	c := NewSystem()
	for _, length := range []time.Duration{200 * time.Microsecond, longestNap} {
		punctual := 0
		for try := 0; try < tries && punctual < enough; try++ {
			// A new time slice, or the runtime's signal could cut an overlong nap short and make it look punctual.
			runtime.Gosched()
			deadline := c.Now() + length
			c.Nap(deadline)
			if late := c.Now() - deadline; late >= 0 && late < within {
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
