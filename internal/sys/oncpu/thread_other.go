//go:build !linux

package oncpu

import "time"

// Available reports whether this system gives each thread's CPU time.
func Available() bool { return false }

func threadID() int                        { return 0 }
func threadTime(int) (time.Duration, bool) { return 0, false }
func threadSwitches() (_, _ int64)         { return 0, 0 }
func threadRunnable(int) bool              { return false }
