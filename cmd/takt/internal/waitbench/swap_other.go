//go:build !linux

package waitbench

import "time"

// swap stands for a buffer swap, but parks the goroutine where a real one blocks the thread.
func swap() { time.Sleep(swapLength) }
