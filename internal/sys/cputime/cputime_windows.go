package cputime

import (
	"time"

	"golang.org/x/sys/windows"
)

func process() time.Duration {
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) != nil {
		return 0
	}
	return length(kernel) + length(user)
}

// length reads a Filetime that holds an amount of time, not a date.
func length(t windows.Filetime) time.Duration {
	return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
}
