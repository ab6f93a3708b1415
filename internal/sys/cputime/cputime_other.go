//go:build !unix && !windows

package cputime

import "time"

func process() time.Duration { return 0 }
