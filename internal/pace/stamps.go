package pace

import "time"

// StampCheck rejects false show times, from a game that only reads the clock after its swap.
//
// Such a reading looks like a show time, since a swap that blocks returns at a refresh. But the frame may then have
// only just joined the queue. The two differ in age: the system's time stamp takes a while to reach the game, and a
// clock reading is passed on at once. Chance can make either look like the other, so the recent reports vote.
type StampCheck struct {
	score int // rises with each report that looks like a reading of the clock, and falls with any other
}

const (
	// leastStampAge is longer than a call takes, and shorter than the system takes to wake a thread with news of a refresh.
	leastStampAge = 5 * time.Microsecond
	mostScore     = 8
)

// Passes reports whether to believe a show time of this age. InOwnFrame is set if the frame that it reports on is still
// running.
func (c *StampCheck) Passes(age time.Duration, inOwnFrame bool) bool {
	if inOwnFrame && age >= 0 && age < leastStampAge {
		c.score = min(c.score+1, mostScore)
	} else {
		c.score = max(c.score-1, -mostScore)
	}
	return c.score < 0
}
