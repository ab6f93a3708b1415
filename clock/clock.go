// Package clock tells the time and waits, for a takt loop.
//
//   - [System], the default, uses the most precise timer that the platform has.
//   - [TSC] is System read through the CPU's own counter, as Destiny does.
//   - [Standard] uses only Go's timers, so it works inside testing/synctest.
//   - [Sim] is simulated: an hour passes in no time, with the faults you choose.
//
// System and TSC clocks all share one origin, that of the platform's monotonic
// clock: CLOCK_MONOTONIC on Linux and QueryPerformanceCounter on Windows. Times
// that a display server reports on that clock need no conversion.
package clock

import "time"

// Clock is a source of time that can also wait for it. Now and Wake are safe from
// any goroutine. One goroutine at a time may Sleep or Spin.
//
// A loop also looks for two optional methods:
//
//	CanSpin() bool              // if false, the loop only sleeps
//	Nap(deadline time.Duration) // a better Sleep for the last millisecond
type Clock interface {
	// Now returns the time since a fixed origin.
	Now() time.Duration
	// Sleep gives up the CPU until deadline and returns true, or until Wake and
	// returns false. It may end late.
	Sleep(deadline time.Duration) bool
	// Spin keeps the CPU until deadline, and returns the time. Wake does not end it.
	Spin(deadline time.Duration) time.Duration
	// Wake ends the Sleep in progress, or else the next one.
	Wake()
}
