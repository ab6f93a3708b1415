package pump

import (
	"slices"
	"time"
)

// oversleep remembers how late the recent sleeps of one kind ended. A margin taken
// by rank ignores a lone outlier, which a mean or a maximum would carry for long.
type oversleep struct {
	recent [window]time.Duration // a ring
	sorted [window]time.Duration // the same, in rising order
	next   int
}

const window = 64

func (o *oversleep) add(late time.Duration) {
	i, _ := slices.BinarySearch(o.sorted[:], o.recent[o.next])
	o.recent[o.next] = late
	o.next = (o.next + 1) % window

	// The new time takes the oldest one's place, and moves to where it belongs.
	for ; i > 0 && o.sorted[i-1] > late; i-- {
		o.sorted[i] = o.sorted[i-1]
	}
	for ; i < window-1 && o.sorted[i+1] < late; i++ {
		o.sorted[i] = o.sorted[i+1]
	}
	o.sorted[i] = late
}

// rank returns the worst oversleep once the given number of worse ones are set aside.
func (o *oversleep) rank(ignored int) time.Duration { return o.sorted[window-1-ignored] }
