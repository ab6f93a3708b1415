package takt

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/timekind"
)

// Ready returns a channel that delivers when [Loop.Next] would not wait, so that a Loop can
// replace a time.Ticker in a select. A late reader loses no tick: its frame has more of them.
//
//	select {
//	case <-loop.Ready():
//		frame, err := loop.Next(ctx)
//	case message := <-inbox:
//	}
//
// Call it in the select each time, since that also marks the end of the last frame's work.
// The channel is always the same one, and is closed with the loop. The first call starts
// the loop's time and one goroutine, which sleeps on the clock and never spins.
func (l *Loop) Ready() <-chan struct{} {
	r := l.ready.Load()
	if r == nil {
		r = l.startReady()
	}
	l.meter.endFrame()
	r.asked.Store(true)
	r.arm()
	return r.due
}

// readySignal is the goroutine behind Ready. A select cannot sleep on the loop's clock, so this goroutine sleeps
// there and then signals a channel. The goroutine owns the loop while it waits, and hands the loop over when Next
// or Close wants it. The methods that a Loop calls in every frame do nothing on a nil pointer.
type readySignal struct {
	loop *Loop
	due  chan struct{}

	armed    chan struct{} // asks the goroutine to wait for the next frame
	yielded  chan struct{} // the goroutine has handed the loop over
	wanted   atomic.Bool   // Next is waiting for that
	sleeping atomic.Bool
	done     chan struct{}

	signalled atomic.Bool // since the last frame ended
	promised  atomic.Bool // a signal has been given, and not taken back
	asked     atomic.Bool // Ready has been called since the last frame was made
	simulated bool
}

// simulatedPatience is how long, in real time, the goroutine waits for the next call of Ready before it sleeps on
// a simulated clock. The wait must end, because a program that stored the channel never calls Ready again.
const simulatedPatience = 250 * time.Millisecond

func (l *Loop) startReady() *readySignal {
	signal := func() chan struct{} { return make(chan struct{}, 1) }
	r := &readySignal{loop: l, due: signal(), armed: signal(), yielded: signal(), done: signal()}
	r.simulated = timekind.Of(l.clock) == timekind.Simulated
	if !l.ready.CompareAndSwap(nil, r) {
		return l.ready.Load()
	}
	l.setOrigin(l.clock.Now())
	go r.run()
	return r
}

func (r *readySignal) run() {
	defer close(r.done)
	defer close(r.due)
	for keepsChannel := false; ; {
		select {
		case <-r.armed:
		case <-r.loop.closed:
			return
		}
		// A simulated sleep moves time at once, so it must not begin while the frame is running.
		if r.simulated && !r.asked.Load() && !keepsChannel {
			keepsChannel = !r.awaitAsking()
		} else if r.asked.Load() {
			keepsChannel = false
		}
		if r.loop.owner.CompareAndSwap(unowned, signallingReady) {
			r.waitUntilDue()
			r.loop.owner.CompareAndSwap(signallingReady, unowned)
			notify(r.yielded)
		}
	}
}

func (r *readySignal) awaitAsking() bool {
	patience := time.NewTimer(simulatedPatience)
	defer patience.Stop()
	for !r.asked.Load() {
		select {
		case <-r.armed:
		case <-patience.C:
			return false
		case <-r.loop.closed:
			return false
		}
	}
	return true
}

func (r *readySignal) waitUntilDue() {
	l := r.loop
	defer r.sleeping.Store(false)
	r.sleeping.Store(true)
	l.planned = false
	for !r.wanted.Load() && !l.closing.Load() {
		now := l.clock.Now()
		if l.look(now, now) {
			r.sleeping.Store(false)
			r.signalled.Store(true)
			r.promised.Store(true)
			notify(r.due)
			return
		}
		if !l.beginWaiting() {
			l.clock.Sleep(l.plan.Deadline)
		}
	}
}

func (r *readySignal) arm() { notify(r.armed) }

// armAfterFrame serves a program that keeps the channel, and so does not call Ready again.
func (r *readySignal) armAfterFrame() {
	if r != nil {
		r.arm()
	}
}

// interrupt asks the goroutine to hand the loop over, and waits for an answer. The answer may be an old one, so
// the caller must check who owns the loop.
func (r *readySignal) interrupt() {
	r.wanted.Store(true)
	if r.sleeping.Load() {
		r.loop.clock.Wake()
	}
	select {
	case <-r.yielded:
	case <-r.loop.closed:
	}
}

// withdraw takes back a signal that was not read, now that Next has the loop.
func (r *readySignal) withdraw() {
	if r != nil {
		r.wanted.Store(false)
		r.asked.Store(false)
		r.takeBack()
	}
}

// takeBack removes an unread signal from the channel, and reports whether there was one.
func (r *readySignal) takeBack() bool {
	unread := take(r.due)
	if unread {
		r.promised.Store(false)
	}
	return unread
}

// wasRead reports whether the program has been told that this call of Next would not wait.
func (r *readySignal) wasRead() bool { return r != nil && r.promised.Swap(false) }

// reconsider takes back a signal after a control, which may have put the frame off.
func (r *readySignal) reconsider() {
	if r != nil && r.takeBack() {
		r.arm()
	}
}

func (r *readySignal) wasSignalled() bool { return r != nil && r.signalled.Swap(false) }

// stop ends the goroutine of a closed loop, and waits for it so that the clock can be closed.
func (r *readySignal) stop() {
	if r == nil {
		return
	}
	// On a simulated clock the caller may be an event, which that goroutine is running.
	r.loop.clock.Wake()
	if !r.simulated {
		<-r.done
	}
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func take(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
