package oncpu

import (
	"testing"
	"time"
)

func TestACoarseThreadClockIsNotUsed(t *testing.T) {
	for step, want := range map[time.Duration]bool{time.Nanosecond: true, 10 * time.Millisecond: false} {
		used := 10*time.Millisecond - 3*time.Microsecond // so a step falls between two of the reads
		got := isFine(func() (time.Duration, bool) {
			used += 2 * time.Microsecond
			return used.Truncate(step), true
		})
		if got != want {
			t.Errorf("a clock with steps of %v is taken as fine: %v; want %v", step, got, want)
		}
	}
}
