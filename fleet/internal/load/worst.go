package load

import (
	"slices"
	"time"
)

// TimedTick is how long one tick took.
type TimedTick struct {
	Index int64
	At    time.Duration
	Took  time.Duration
	Zone  string
}

// A match's worst tick is forgotten after a minute, and the next worst must then take its place. That is a sliding maximum:
// the account lists the ticks that no later tick has beaten, longest first. To stay short, the list takes at most one tick in worstEvery.
const (
	worstLasts, worstEvery = time.Minute, 5 * time.Second
	// ShortestWorst is the shortest tick that is listed. Listing would be much of the overhead of a shorter tick.
	ShortestWorst = 20 * time.Microsecond
)

// NoteLength lists a tick if it may become the worst, and then returns it so that the caller can name its zone.
func (a *Account) NoteLength(index int64, at, took time.Duration) *TimedTick {
	kept := len(a.worst)
	for kept > 0 && a.worst[kept-1].Took < took {
		kept--
	}
	a.worst = a.worst[:kept]
	if kept > 0 && at-a.worst[kept-1].At < worstEvery {
		return nil
	}
	a.worst = slices.DeleteFunc(a.worst, func(t TimedTick) bool { return t.isForgotten(at) })
	a.worst = append(a.worst, TimedTick{Index: index, At: at, Took: took})
	return &a.worst[len(a.worst)-1]
}

// Worst returns the longest tick of about the last minute, or zero.
func (a *Account) Worst(now time.Duration) TimedTick {
	for _, t := range a.worst {
		if !t.isForgotten(now) {
			return t
		}
	}
	return TimedTick{}
}

func (t TimedTick) isForgotten(now time.Duration) bool { return now-(t.At+t.Took) >= worstLasts }
