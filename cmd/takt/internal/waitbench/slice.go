package waitbench

import (
	"context"
	"iter"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/sys/nap"
)

// slice is a short turn for one strategy. The host's behaviour drifts from minute
// to minute, so only strategies that take turns can be compared.
type slice struct {
	rate   takt.Rate
	work   time.Duration
	window bool
	frames int
}

const swapLength = 300 * time.Microsecond

// tally is a strategy's slices so far.
type tally struct {
	late    []time.Duration
	waitCPU time.Duration // the process's CPU, less the work
	wall    time.Duration
}

// strategy is one way of waiting.
type strategy struct {
	name string
	run  func(context.Context, slice, *tally) error
}

// timeWaits runs a slice. waits yields each frame's deadline once it has waited for it.
func timeWaits(c *clock.System, s slice, waits iter.Seq[time.Duration], into *tally) {
	var cpu, wall, worked time.Duration
	frame := -1 // the first frame only sets the rhythm
	for deadline := range waits {
		start := c.Now()
		end := start
		for end-start < s.work {
			end = c.Now()
		}
		if s.window {
			nap.InSystemCall(swapLength) // blocks the thread in the kernel, as a buffer swap does
		}
		if frame < 0 {
			cpu, wall = cputime.Process(), c.Now()
		} else {
			into.late = append(into.late, start-deadline)
			worked += end - start
		}
		frame++
		if frame == s.frames {
			into.waitCPU += cputime.Process() - cpu - worked
			into.wall += c.Now() - wall
			return
		}
	}
}
