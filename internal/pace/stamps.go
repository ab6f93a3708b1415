package pace

import "time"

// StampCheck tells the system's show times from those of a game that only reads the clock after its swap.
//
// Such a reading looks like a show time, since a swap that waits returns at a refresh. But the frame may then have only
// just joined the queue. The sign is its age: the system's stamp takes a while to reach the game, and a reading takes
// none. Chance can make either look like the other, so the recent reports decide together.
type StampCheck struct {
	doubt int // rises with each report that looks like a reading of the clock, and falls with any other
}

const (
	// leastStampAge is longer than a call takes, and shorter than the system takes to wake a thread with news of a refresh.
	leastStampAge = 5 * time.Microsecond
	mostDoubt     = 8
)

// Passes takes how old a report's time is, and whether its frame is still running. It reports whether to believe it.
func (c *StampCheck) Passes(age time.Duration, inOwnFrame bool) bool {
	if inOwnFrame && age >= 0 && age < leastStampAge {
		c.doubt = min(c.doubt+1, mostDoubt)
	} else {
		c.doubt = max(c.doubt-1, -mostDoubt)
	}
	return c.doubt < 0
}
