// Package world is a game's own package, beside main.
package world

import "time"

// Hitch is how long a slow function takes.
const Hitch = 50 * time.Millisecond

// Step is slow.
func Step() { time.Sleep(Hitch) }

// StepAll is slow in the body of a range over a function.
func StepAll() {
	for range once {
		time.Sleep(Hitch)
	}
}

//go:noinline
func once(yield func() bool) { yield() }
