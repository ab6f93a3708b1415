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
	from, _ := slices.BinarySearch(o.sorted[:], o.recent[o.next])
	o.recent[o.next] = late
	o.next = (o.next + 1) % window

	copy(o.sorted[from:], o.sorted[from+1:])
	to, _ := slices.BinarySearch(o.sorted[:window-1], late)
	copy(o.sorted[to+1:], o.sorted[to:])
	o.sorted[to] = late
}

// rank returns the worst oversleep once the given number of worse ones are set aside.
func (o *oversleep) rank(ignored int) time.Duration { return o.sorted[window-1-ignored] }
