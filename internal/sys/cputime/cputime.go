// Package cputime reads how much CPU the process has used.
package cputime

import "time"

// Process returns the CPU time of all the process's threads so far, or zero on a
// platform that does not say.
func Process() time.Duration { return process() }
