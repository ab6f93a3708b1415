// Package qpc reads Windows' performance counter as a duration.
package qpc

import "time"

// Frequency is a counter's ticks a second.
type Frequency int64

// Duration converts ticks. Whole seconds are taken out first: ticks × 10⁹ would overflow
// after a quarter of an hour at the usual 10 MHz.
func (f Frequency) Duration(ticks int64) time.Duration {
	seconds, rest := ticks/int64(f), ticks%int64(f)
	return time.Duration(seconds)*time.Second + time.Duration(rest)*time.Second/time.Duration(f)
}
