package takt

import (
	"sync"
	"sync/atomic"
)

// latestFrame hands the newest frame to other goroutines. Under a plain lock, a reader that was descheduled
// would hold up the loop. So this is a triple buffer: the loop and the readers each own one slot, and swap it for the third.
type latestFrame struct {
	slots   [3]Frame
	writing uint32
	spare   atomic.Uint32 // a slot's index, plus unread if no reader has taken that slot

	readers sync.Mutex
	reading uint32
}

const unread = 4

// init deals out the slots.
func (l *latestFrame) init() {
	l.writing, l.reading = 0, 1
	l.spare.Store(2)
}

// store publishes a copy of the frame. Only the loop's owner may call it.
func (l *latestFrame) store(f *Frame) {
	l.slots[l.writing] = *f
	l.writing = l.spare.Swap(l.writing|unread) &^ unread
}

// load returns the frame that was stored last, or the zero Frame.
func (l *latestFrame) load() Frame {
	l.readers.Lock()
	defer l.readers.Unlock()
	if l.spare.Load()&unread != 0 {
		l.reading = l.spare.Swap(l.reading) &^ unread
	}
	return l.slots[l.reading]
}
