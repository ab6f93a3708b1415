// Package bubble detects a testing/synctest bubble, in which time is simulated.
package bubble

import "time"

// Inside reports whether the calling goroutine is in a bubble.
func Inside() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // == sees that a bubble's time has no monotonic reading
}
