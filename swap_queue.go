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
	pace.NoFrames: {Why: "no frame has ended yet"},

	pace.NoLowLatency:      {Why: "LowLatency is off"},
	pace.NoSwapDisplay:     {Why: "Vblank.Display is not one that learns from the swaps, as that of vblank.Open does"},
	pace.TicksFollowFrames: {Why: "the policy or preset ties ticks to frames, so emptying it would change the game's speed"},

	pace.VariableRefresh: {Why: "VariableRefresh keeps frames under the display's top rate, which should leave it empty, but the loop cannot check that"},
	pace.OtherPacing:     {Why: "the pacing is not PaceVblank"},
	pace.Unfocused:       {Why: "the window has lost the focus"},
	pace.HostPaces:       {Why: "under PaceHost the swap or the engine paces the frames, as with plain vsync"},
	pace.HostCapped:      {Why: "under PaceHost a FrameRate caps the frames"},
	pace.SkipsRefreshes:  {Why: "FrameRate or a divisor leaves refreshes out, which should leave it empty, but the loop cannot check that"},
	pace.NotPaced:        {Why: "frames are not waiting for the display just now, as in a sprint"},

	pace.Searched:   {Why: "the loop is still finding the refreshes"},
	pace.NotFound:   {Why: "the refreshes cannot be found; check that vsync is on, that EndWork comes just before the swap, that frames fit in a refresh, and that VariableRefresh is set for G-Sync or FreeSync"},
	pace.NoEndWork:  {Why: "EndWork is not being called; call it just before the swap"},
	pace.WaitInWork: {Why: "the wait for the screen comes before EndWork; end each frame with EndWork and then the swap"},
	pace.NoWaits:    {Why: "no swap waits for the screen, as when vsync is off or the window is hidden"},
	pace.Overloaded: {Why: "frames take longer than a refresh"},

	pace.Checks:    {Certainty: Believed, Why: "the swaps agree with the count of frames"},
	pace.MidCheck:  {Certainty: Believed, Why: "the loop is filling it for a moment, as a routine check"},
	pace.Cushion:   {Certainty: Believed, Why: "the loop is starting frames early on purpose, as cover for slow ones"},
	pace.ShowTimes: {Certainty: Known, Why: "the game reports its show times"},
}

// SwapQueue returns the state of the swap queue after the last frame that ended.
func (l *Loop) SwapQueue() SwapQueue {
	packed := l.swapQueue.Load()
	queue := swapQueues[packed&0xff]
	queue.Waiting = int(packed >> 8)
	return queue
}

func (l *Loop) publishSwapQueue(reading pace.Reading) {
	if packed := uint32(reading.Evidence) | uint32(reading.Waiting)<<8; packed != l.swapQueue.Load() {
		l.swapQueue.Store(packed)
	}
}
