//go:build !linux

package clock

import "time"

// nap reports false: there is nothing better than Sleep here.
func nap(time.Duration) bool { return false }
