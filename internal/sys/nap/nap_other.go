//go:build !linux

package nap

import "time"

// Available reports whether this platform can nap.
const Available = false

// Preemptible reports false.
func Preemptible() bool { return false }

// For reports false.
func For(time.Duration) bool { return false }

// InSystemCall sleeps, but here it parks the goroutine and blocks no thread.
func InSystemCall(length time.Duration) { time.Sleep(length) }

// Slack reports false.
func Slack() (slack time.Duration, ok bool) { return 0, false }

// SetSlack does nothing.
func SetSlack(time.Duration) {}
