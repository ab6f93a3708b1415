package takt

import (
	"errors"
	"time"
)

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

// closePatience is how long Close waits for another goroutine to come back from its frame.
// An engine that has stopped calling the game never does.
const closePatience = 100 * time.Millisecond

// acquire makes the caller the loop's owner.
func (l *Loop) acquire() error {
	for !l.owner.CompareAndSwap(unowned, makingFrames) {
		switch l.owner.Load() {
		case makingFrames:
			return errRunning
		case signallingReady:
			l.ready.Load().interrupt()
		case shutDown:
			l.endLastFrame()
			<-l.told // the caller may go on to close an observer
			return ErrClosed
		}
	}
	l.ready.Load().withdraw()
	l.goroutine = 0
	return nil
}

// release gives up the loop, and shuts it down if Close has been called meanwhile.
// A frame that Next is returning stays open, since it has yet to run.
func (l *Loop) release() error {
	l.owner.Store(unowned)
	if l.closing.Load() && l.takeToShutDown() {
		return l.shutDown()
	}
	l.ready.Load().armAfterFrame()
	return nil
}

// Close ends the loop, and frees its clock if that is the default one. A closed loop makes no more frames, and
// closing it again is harmless.
//
// Frames and Run finish their current frame, and Close does not wait for that. If the last frame came from
// [Loop.Next], Close ends the frame and tells the observers.
//
// A frame from Next may still be running on another goroutine, as when a signal handler calls Close. Close then
// waits up to 100 ms for that goroutine to call Next or Close, which ends the frame. Close never ends a frame
// whose ticks are unfinished. So the game's goroutine should call Close as well, and only then close a recorder.
func (l *Loop) Close() (err error) {
	l.closing.Store(true)
	if l.takeToShutDown() {
		err = l.shutDown()
	} else if l.owner.Load() != shutDown {
		l.clock.Wake()
		return nil
	}
	<-l.closed
	if l.runsElsewhere() && !l.awaitRunner() {
		return err
	}
	l.endLastFrame()
	return err
}

// takeToShutDown makes the caller the loop's last owner. It reports false if another goroutine is making frames or
// has already shut the loop down.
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

// shutDown stops the loop's goroutines and frees its clock. It leaves an open frame to endLastFrame.
func (l *Loop) shutDown() error {
	l.watch.Stop()
	if l.sampler != nil {
		l.sampler.Stop()
	}
	l.leftOpen = l.current.open && l.observed()
	close(l.closed)
	l.ready.Load().stop()
	if l.ownClock == nil {
		return nil
	}
	return l.ownClock.Close()
}

// runsElsewhere reports whether a closed loop's last frame may be running on another goroutine.
func (l *Loop) runsElsewhere() bool {
	return l.leftOpen && !l.ending.Load() && !l.meter.hasEnded() && !l.runner.IsCurrent()
}

// awaitRunner waits for the other goroutine to end its frame. It reports whether the caller may do so instead.
func (l *Loop) awaitRunner() bool {
	patience := time.NewTimer(closePatience)
	defer patience.Stop()
	select {
	case <-l.told:
		return false
	case <-patience.C:
		return !l.meter.ticksPending(l.Latest().TickCount > 0)
	}
}

// endLastFrame tells the observers of a closed loop's open frame, unless another call has begun to.
func (l *Loop) endLastFrame() {
	<-l.closed
	if l.ending.Swap(true) {
		return
	}
	defer close(l.told)
	l.endFrame()
}
