package fleet

import (
	"fmt"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Tick is one step of one loop.
type Tick struct {
	takt.Tick
	// Loop is the loop that is ticking.
	Loop *Loop
	// Due is when the tick fell due, on the clock of [Fleet.Now].
	Due time.Duration
}

// Loop is one match in a [Fleet]. Its methods are safe from any goroutine, its own
// tick included, and never wait for a tick. Controls do nothing once it has stopped.
type Loop struct {
	// A Loop must fit the allocator's 448-byte class. TestALoopStaysSmall checks that.
	fleet *Fleet
	tick  func(Tick) error
	name  string

	// Guarded by the fleet's lock.
	cost    float32 // the recent mean length of a tick, in nanoseconds
	share   int32   // of one worker, in nanoseconds a second
	index   int32   // in its slot of the queue
	samples uint8   // in cost
	place   place
	slow    bool // its last turn was, so its next is taken apart from the crew

	// Written under mu and the fleet's lock, or under mu alone by the worker that
	// has claimed the loop.
	everyFrame bool // the policy ticks whenever it is asked
	paused     bool
	stopped    bool
	mu         sync.Mutex
	next       time.Duration // when its next turn is due
	stamp      time.Duration // the stepper's latest
	pausedAt   time.Duration
	interval   time.Duration
	applied    time.Duration // the interval of the stepper's latest frame
	stepper    takt.Stepper
}

// place says who has a loop.
type place uint8

const (
	resting place = iota // paused or stopped
	queued
	claimed
)

// Add starts a loop, however loaded the fleet is. Its first tick comes within one
// interval of now, or of the call of Run, and may come before Add returns.
func (f *Fleet) Add(cfg LoopConfig) (*Loop, error) { return f.add(&cfg, false) }

func (f *Fleet) add(cfg *LoopConfig, needsRoom bool) (*Loop, error) {
	stepper, err := cfg.stepper()
	if err != nil {
		return nil, err
	}
	rate := rateOrDefault(cfg.TickRate)
	l := &Loop{
		fleet:      f,
		tick:       cfg.Tick,
		name:       cfg.Name,
		everyFrame: cfg.Policy == takt.OnePerFrame || cfg.Policy == takt.Variable,
		interval:   rate.Interval(),
		applied:    rate.Interval(),
		stepper:    *stepper,
	}
	if cfg.Cost > 0 {
		l.cost, l.samples = float32(cfg.Cost), 1
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, ErrClosed
	}
	if needsRoom {
		if err := f.checkRoom(rate, cfg.Cost); err != nil {
			f.books.refused++
			return nil, err
		}
	}
	now := f.now()
	l.stamp = f.phases.before(now, l.interval)
	l.stepper.Advance(l.stamp)
	l.next, _ = l.stepper.NextTick()
	f.books.loops++
	f.reckon(l)
	f.put(l)
	f.rouse(now)
	return l, nil
}

// Name returns the loop's [LoopConfig.Name].
func (l *Loop) Name() string { return l.name }

// Pause stops the loop's ticks, once those of a turn in progress have run. A paused
// loop costs nothing, but keeps its share of the load.
func (l *Loop) Pause() {
	l.control(func(now time.Duration) {
		if !l.paused {
			l.paused, l.pausedAt = true, now
			l.fleet.books.paused++
		}
	})
}

// Resume ends a pause. The pause counts as a whole number of intervals, so the
// loop keeps its phase, and loops resumed together stay spread.
func (l *Loop) Resume() {
	l.control(func(now time.Duration) {
		if !l.paused {
			return
		}
		if l.interval != l.applied { // time from before the pause would come as a burst at the new rate
			l.stamp = max(l.stamp, l.fleet.phases.before(now, l.interval))
		} else {
			l.stamp += (now - l.pausedAt).Truncate(l.interval)
		}
		l.advancePaused() // the stepper made no frame in the pause, and must see it before it ends
		l.next, _ = l.stepper.NextTick()
		l.paused = false
		l.fleet.books.paused--
	})
}

// advancePaused brings the stepper up to l.stamp and to the latest rate, and runs no tick.
func (l *Loop) advancePaused() {
	l.stepper.Pause()
	l.stepper.Advance(l.stamp)
	l.stepper.Resume()
	l.applied = l.interval
}

// SetTickRate changes the rate from the loop's next turn. Game time goes on from
// where it is.
func (l *Loop) SetTickRate(rate takt.Rate) error {
	if rate.Interval() == 0 {
		return fmt.Errorf("fleet: TickRate is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz", rate)
	}
	l.control(func(now time.Duration) {
		_ = l.stepper.SetTickRate(rate) // checked above
		// A lower rate is applied at once. If the rate rises again before a turn, the
		// stepper then knows that the wait was chosen, and does not play it as a burst.
		if l.interval = rate.Interval(); l.interval > l.applied {
			l.advancePaused()
		}
		next, _ := l.stepper.NextTick()
		if next < now { // loops sped up together would all be due now, and stay in step
			next = min(l.next, l.fleet.phases.before(now, l.interval)+l.interval)
		}
		l.next = next
		l.fleet.reckon(l)
	})
	return nil
}

// Stop ends the loop for good. A tick that has already been handed to a worker
// runs to its end: [Loop.Done] says when that is.
func (l *Loop) Stop() {
	l.control(func(time.Duration) {
		b := &l.fleet.books
		l.stopped = true
		b.loops--
		b.demand -= int64(l.share)
		if l.paused {
			b.paused--
		}
	})
}

// Done returns a channel that is closed when the loop has stopped, for whatever
// reason, and its last tick has returned. The match's state is then free to use.
func (l *Loop) Done() <-chan struct{} {
	f := l.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	done, ok := f.waiters[l]
	if !ok {
		done = make(chan struct{})
		f.waiters[l] = done
		f.notifyDone(l)
	}
	return done
}

// Ledger returns the loop's account of time, dropped ticks included, up to its
// latest turn.
func (l *Loop) Ledger() takt.Ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stepper.Ledger()
}

// control makes a change with the loop out of the queue, then puts it where it
// belongs. A loop in a turn is put there by its worker.
func (l *Loop) control(change func(now time.Duration)) {
	f := l.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || l.stopped {
		return
	}
	if l.place == queued {
		f.queue.remove(l)
	}
	now := f.now()
	l.mu.Lock()
	change(now)
	l.mu.Unlock()
	if l.place != claimed {
		f.put(l)
		f.rouse(now)
	}
}

// halt keeps a claimed loop from starting another tick in a fleet that has closed.
func (l *Loop) halt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
}

// put queues a loop that nobody has, if it has ticks to come.
func (f *Fleet) put(l *Loop) {
	if l.paused || l.stopped || f.closed {
		l.place = resting
		f.notifyDone(l)
		return
	}
	l.place = queued
	f.queue.push(l)
}

func (f *Fleet) notifyDone(l *Loop) {
	if done, ok := f.waiters[l]; ok && (l.stopped || f.closed) && l.place != claimed {
		close(done)
		delete(f.waiters, l)
	}
}
