//go:build !js && !android && !ios && !nintendosdk && !playstation5 && !ebitenginesinglethread && !ebitensinglethread

package taktebiten

import (
	"sync/atomic"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/clock"
)

const canHold = true

// hold gives Ebitengine a late start, by keeping it from polling the input until a frame is due.
//
// The engine has no hook between its swap and its next poll. A wait in one of the game's methods would come after the
// poll, when the input is already getting old. But the poll runs on the main thread, and the swap runs on another. So
// just before the swap, one goroutine occupies the main thread. The swap goes ahead, and the poll has to wait.
//
// The loop must also know when the swap returns. ebiten.ReadDebugInfo blocks while the engine is swapping, so a second
// goroutine calls it, and then asks the loop how long to hold the main thread. If ReadDebugInfo stops blocking in a
// later version of the engine, the loop sees no swap wait for the screen, and leaves the game to plain vsync.
type hold struct {
	nextPoll func() time.Duration
	active   bool // from begin until end

	take, watch    chan time.Duration // the latest time at which to let go, for each goroutine
	taken, watched chan struct{}

	sleeper *clock.System // the main thread's
	until   atomic.Int64
}

// swapBeginsWithin is how long the engine takes to get from DrawFinalScreen to its swap.
const swapBeginsWithin = 150 * time.Microsecond

// newHold takes the loop's NextPoll.
func newHold(nextPoll func() time.Duration) *hold {
	h := &hold{
		nextPoll: nextPoll, sleeper: clock.NewSystem(),
		take: make(chan time.Duration), watch: make(chan time.Duration, 1), taken: make(chan struct{}), watched: make(chan struct{}, 1),
	}
	go h.holdMainThread()
	go h.watchSwaps()
	return h
}

// begin is called just before the swap. It returns once the main thread is held, so that the poll cannot get there
// first. The swap and other goroutines' window calls may need that thread too, so the hold lasts for longest at most.
func (h *hold) begin(longest time.Duration) {
	latest := h.sleeper.Now() + longest
	h.take <- latest
	<-h.taken
	h.watch <- latest
	h.active = true
}

// end is called as the next frame begins. It waits for NextPoll to have returned, which it usually has long since.
func (h *hold) end() {
	if h.active {
		<-h.watched
		h.active = false
	}
}

func (h *hold) holdMainThread() {
	defer h.sleeper.Close() //nolint:errcheck // it only frees a timer
	var ran bool
	sleep := func() {
		ran = true
		h.taken <- struct{}{}
		for !h.sleeper.Sleep(time.Duration(h.until.Load())) { //nolint:revive // a wake means that the time has changed
		}
	}
	for latest := range h.take {
		h.until.Store(int64(latest))
		ran = false
		ebiten.RunOnMainThread(sleep)
		if !ran { // the engine is shutting down
			h.taken <- struct{}{}
		}
	}
}

func (h *hold) watchSwaps() {
	timer := clock.NewSystem()
	defer timer.Close() //nolint:errcheck // it only frees a timer
	var unused ebiten.DebugInfo
	for latest := range h.watch {
		timer.Sleep(timer.Now() + swapBeginsWithin)
		ebiten.ReadDebugInfo(&unused)
		h.until.Store(int64(min(h.nextPoll(), latest)))
		h.sleeper.Wake()
		h.watched <- struct{}{}
	}
}

func (h *hold) close() {
	h.end()
	close(h.take)
	close(h.watch)
}
