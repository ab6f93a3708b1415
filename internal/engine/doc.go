// Package engine turns stamps and conditions into frames, and says what it expects next.
// It has no clock, lock or goroutine, and only integers decide a tick.
//
// Package takt documents its behaviour, and wraps its types. Start reading at [Stepper.Advance].
package engine
