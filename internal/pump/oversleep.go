package pump

import (
	"time"

	"github.com/takt/takt/internal/percentile"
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
	if oldest := o.recent[o.next]; oldest != late {
		percentile.Replace(o.sorted[:], oldest, late)
	}
	o.recent[o.next] = late
	o.next = (o.next + 1) % window
}

// rank returns the worst oversleep once the given number of worse ones are set aside.
func (o *oversleep) rank(ignored int) time.Duration { return o.sorted[window-1-ignored] }
