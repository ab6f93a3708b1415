package takt

import (
	"fmt"

	"github.com/takt/takt/internal/pace"
)

// SwapQueue is what a loop knows of the frames that have been swapped and not yet shown.
// Each one that a new frame has to wait behind adds a refresh of input lag.
type SwapQueue struct {
	Certainty Certainty
	// Waiting is how many refreshes a new frame waits in the queue: 0 if the queue is empty, or if nothing is known.
	Waiting int
	// Why gives the evidence, or the reason that there is none, in words for a log or an overlay.
	Why string
}

// Certainty says how far a [SwapQueue] can be relied on.
type Certainty uint8

const (
	// Unknown is a queue that the loop cannot see. It may be full.
	Unknown Certainty = iota
	// Believed is a queue whose frames the loop counts, and checks against the swaps every few seconds.
	Believed
	// Known is a queue whose show times the game reports with [Loop.Presented].
	Known
)

// String returns a phrase such as "believed to be empty: the swaps agree with the count of frames".
func (q SwapQueue) String() string {
	if q.Certainty == Unknown {
		return "unknown: " + q.Why
	}
	certainty := "believed"
	if q.Certainty == Known {
		certainty = "known"
	}
	if q.Waiting == 0 {
		return fmt.Sprintf("%s to be empty: %s", certainty, q.Why)
	}
	return fmt.Sprintf("%s to hold %d: %s", certainty, q.Waiting, q.Why)
}

var swapQueues = [...]SwapQueue{
	pace.NotManaged: {Why: "the loop is not set to empty it, which takes LowLatency, vblank.Open, and a frame for each refresh"},
	pace.NotPaced:   {Why: "the display is not pacing the frames just now"},
	pace.Searched:   {Why: "the loop is still finding the refreshes"},
	pace.NoWaits:    {Why: "no swap waits for the screen, as when vsync is off or the window is hidden"},
	pace.Overloaded: {Why: "frames take longer than a refresh"},
	pace.Checks:     {Certainty: Believed, Why: "the swaps agree with the count of frames"},
	pace.ShowTimes:  {Certainty: Known, Why: "the game reports its show times"},
}

// SwapQueue returns the state of the swap queue after the last frame that ended.
func (l *Loop) SwapQueue() SwapQueue {
	packed := l.swapQueue.Load()
	queue := swapQueues[packed&0xff]
	queue.Waiting = int(packed >> 8)
	return queue
}

func (l *Loop) publishSwapQueue() {
	reading := l.pacer.Reading(l.current.frame.Index)
	if packed := uint32(reading.Evidence) | uint32(reading.Waiting)<<8; packed != l.swapQueue.Load() {
		l.swapQueue.Store(packed)
	}
}
