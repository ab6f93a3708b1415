package stacks

import (
	"runtime"
	"time"

	"github.com/takt/takt/internal/sys/timekind"
)

// alarm calls a function on another goroutine, unless it is set again first.
type alarm interface {
	set(after time.Duration)
	// step is how early or late it can ring, if the system's timers move in coarse steps.
	step() time.Duration
	// stop must not be called by that function, nor under a lock that it takes.
	stop()
}

func newAlarm(ring func()) alarm {
	if !timekind.InBubble() {
		if a := systemAlarm(ring); a != nil {
			return a
		}
	}
	return goAlarm{time.AfterFunc(forever, ring)}
}

type goAlarm struct{ timer *time.Timer }

func (a goAlarm) set(after time.Duration) { a.timer.Reset(after) }
func (a goAlarm) stop()                   { a.timer.Stop() }

func (goAlarm) step() time.Duration {
	if runtime.GOOS == "windows" {
		return time.Second / 64
	}
	return 0
}
