package takt

import "errors"

// The values of Loop.owner. One goroutine at a time owns the loop, to make frames, to wait for
// Ready or to close it.
const (
	unowned int32 = iota
	makingFrames
	signallingReady
	shutDown
)

// ErrClosed is what [Loop.Next] returns after Close.
var ErrClosed = errors.New("takt: the loop is closed")

var errRunning = errors.New("takt: the loop is already running")

// acquire makes the caller the loop's owner.
func (l *Loop) acquire() error {
	for !l.owner.CompareAndSwap(unowned, makingFrames) {
		switch l.owner.Load() {
		case makingFrames:
			return errRunning
		case signallingReady:
			l.ready.Load().interrupt()
		case shutDown:
			<-l.closed // the caller may go on to close an observer
			return ErrClosed
		}
	}
	l.ready.Load().withdraw()
	l.goroutine = 0
	return nil
}

// release gives up the loop, and shuts it down if Close has been called meanwhile.
func (l *Loop) release() error {
	l.owner.Store(unowned)
	if l.closing.Load() && l.takeToShutDown() {
		return l.shutDown()
	}
	l.ready.Load().armAfterFrame()
	return nil
}

// Close ends the loop and frees its clock. A closed loop makes no more frames, and
// closing it again does nothing.
//
// Frames and Run finish their current frame, and Close does not wait for that. If the
// last frame came from [Loop.Next], Close ends it and tells the observers.
func (l *Loop) Close() error {
	if l.closing.Swap(true) {
		return nil
	}
	if l.takeToShutDown() {
		return l.shutDown()
	}
	l.clock.Wake()
	return nil
}

// takeToShutDown reports false if another goroutine is making frames or has shut the loop down.
func (l *Loop) takeToShutDown() bool {
	for {
		owner := l.owner.Load()
		if owner == makingFrames || owner == shutDown {
			return false
		}
		if l.owner.CompareAndSwap(owner, shutDown) {
			return true
		}
	}
}

func (l *Loop) shutDown() (err error) {
	defer func() {
		close(l.closed)
		l.ready.Load().stop()
		if l.ownClock != nil {
			err = l.ownClock.Close()
		}
	}()
	l.watch.stop()
	defer l.stopSampler()
	l.endFrame()
	return nil
}
