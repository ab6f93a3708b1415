// Package load has the flags that the rig gives each program, and the work that they ask for.
package load

import (
	"flag"
	"time"
)

// Plain asks the program to run without takt.
var Plain = flag.Bool("plain", false, "run without takt")

var (
	work   = flag.Duration("work", 0, "the CPU time of a frame")
	spike  = flag.Duration("spike", 0, "what one frame takes on top of that, every five seconds")
	length = flag.Duration("for", 10*time.Second, "quit after this long")

	started = time.Now()
	spikes  time.Duration
)

// Work keeps the CPU busy for one frame.
func Work() {
	began, busy := time.Now(), *work
	if due := time.Since(started) / (5 * time.Second); due > spikes {
		spikes, busy = due, busy+*spike
	}
	for time.Since(began) < busy { //nolint:revive // spinning stands in for a game's work
	}
}

// Over reports whether the program has run for long enough.
func Over() bool { return time.Since(started) > *length }
