package stacks

import (
	"runtime"
	"unsafe"
)

// Runner remembers a goroutine, at almost no cost if it is the same one each time.
type Runner struct {
	id      ID
	place   uintptr
	scratch [64]byte
}

// Note remembers the calling goroutine. Its ID takes microseconds to read, so that is done
// only when the call comes from a new place in memory: no two goroutines share a stack.
func (r *Runner) Note() {
	var local byte
	place := uintptr(unsafe.Pointer(&local))
	if place != r.place && !oneThread {
		r.id, r.place = Current(&r.scratch), place
	}
}

// IsCurrent reports whether the noted goroutine is the calling one, and so is not running beside it.
func (r *Runner) IsCurrent() bool { return oneThread || r.id == Current(new([64]byte)) }

// In a browser each callback has a goroutine of its own, and one ends before the next begins.
const oneThread = runtime.GOOS == "js"
