package pace

import (
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/ring"
)

// WaitMode is a way of waiting.
type WaitMode uint8

// The modes. The first three are takt's Wait values.
const (
	Balanced WaitMode = iota
	Precise
	Eco
	// Fixed uses Destiny's margins, and learns nothing.
	Fixed
)

// Waiter waits for a deadline. A sleep ends late by an amount that depends on the system, and a spin is
// punctual but burns a core. So a Waiter learns how late its clock's sleeps end, sleeps until that margin
// before the deadline, and spins for the rest. The margin is the second worst of the recent wakes, so that one bad wake does not widen it.
//
// Call Approach until Reached, make the frame, and call Finish.
type Waiter struct {
	clock      clock.Clock
	napper     napper // nil if the clock has no nap
	sleepsOnly bool
	mode       WaitMode
	lead       time.Duration // how long before a deadline Reached becomes true
	long       ring.Window   // how late recent sleeps ended
	short      ring.Window   // the same for naps
	spun       time.Duration // in the wait in progress
}

// napper is a clock that has a nap: a short sleep that ends more punctually than a long one.
type napper interface{ Nap(deadline time.Duration) }

const (
	// frameLead is the time set aside to prepare the frame. After a sleep the caches are cold, and preparing the frame at
	// the deadline would cause most of its lateness.
	frameLead = 10 * time.Microsecond
	// A wait of less than shortestSleep is cheaper to spin than to sleep.
	shortestSleep = 20 * time.Microsecond
	longestNap    = time.Millisecond
	// widestMargin is one tick of a 250 Hz kernel. A later wake is not the timer's doing.
	widestMargin = 4500 * time.Microsecond

	// The guards cover wakes a little later than any that are remembered.
	spinGuard    = 25 * time.Microsecond
	napGuard     = 80 * time.Microsecond
	preciseGuard = 250 * time.Microsecond

	// Balanced spins for at most 1/spinBudget of each interval.
	spinBudget = 20
)

// NewWaiter returns a waiter that has learnt nothing yet.
func NewWaiter(c clock.Clock, mode WaitMode) Waiter {
	spinner, ok := c.(interface{ CanSpin() bool })
	w := Waiter{clock: c, sleepsOnly: ok && !spinner.CanSpin(), long: ring.NewWindow(ring.MaxWindow), short: ring.NewWindow(ring.MaxWindow)}
	w.SetMode(mode)
	w.napper, _ = c.(napper)
	if w.napper != nil {
		// A first guess at a real clock, so that the first frames are punctual too.
		for range 2 {
			w.long.Add(preciseGuard)
			w.short.Add(2 * spinGuard)
		}
	}
	return w
}

// SetMode keeps what the waiter has learnt. A clock that cannot spin makes the mode Eco.
func (w *Waiter) SetMode(mode WaitMode) {
	if w.sleepsOnly && mode != Fixed {
		mode = Eco
	}
	w.mode, w.lead = mode, leads[mode]
}

var leads = [...]time.Duration{Balanced: frameLead, Precise: frameLead, Eco: 0, Fixed: engine.DestinyStartWithin}

// Reached reports whether it is time to make the frame that is due at deadline.
func (w *Waiter) Reached(now, deadline time.Duration) bool { return deadline-now <= w.lead }

// Start returns when a frame that is reached at now will start. Only Fixed starts one early.
func (w *Waiter) Start(now, deadline time.Duration) time.Duration {
	if w.mode == Fixed {
		return now
	}
	return max(now, deadline)
}

// Approach makes one sleep or one spin towards deadline, and returns the time.
// The caller looks again after each, since a sleep may have been cut short.
func (w *Waiter) Approach(now, deadline, interval time.Duration) time.Duration {
	left := deadline - now
	switch w.mode {
	case Eco:
		w.clock.Sleep(deadline)
		return w.clock.Now()
	case Fixed:
		if left >= engine.DestinySleepFrom {
			return w.sleep(deadline-engine.DestinySleepMargin, &w.long)
		}
	case Precise:
		margin := min(w.long.Longest(1)*9/8+preciseGuard, widestMargin, interval*3/4)
		if left > margin+shortestSleep {
			return w.sleep(deadline-margin, &w.long)
		}
	case Balanced:
		// A long sleep lets the core go cold and ends late. A nap after it is
		// punctual, which leaves only microseconds to spin.
		spin := min(w.short.Longest(1)+min(interval/200, spinGuard), interval/spinBudget)
		nap := min(w.long.Longest(1)+napGuard, interval/4)
		if left-spin > max(nap+shortestSleep, longestNap) {
			return w.sleep(deadline-spin-nap, &w.long)
		}
		if left-spin > shortestSleep {
			return w.nap(deadline - spin)
		}
	}
	return w.spin(now, deadline-w.lead)
}

// Finish waits out the lead. It returns the frame's start, and how much of the
// whole wait was spent spinning.
func (w *Waiter) Finish(now, deadline time.Duration) (start, spun time.Duration) {
	if now < w.Start(now, deadline) {
		now = w.spin(now, deadline)
	}
	spun, w.spun = w.spun, 0
	return now, spun
}

func (w *Waiter) spin(now, until time.Duration) time.Duration {
	end := w.clock.Spin(until)
	w.spun += max(end-now, 0)
	return end
}

func (w *Waiter) sleep(until time.Duration, history *ring.Window) time.Duration {
	w.clock.Sleep(until)
	return w.learn(until, history)
}

func (w *Waiter) nap(until time.Duration) time.Duration {
	if w.napper == nil {
		return w.sleep(until, &w.short)
	}
	w.napper.Nap(until)
	return w.learn(until, &w.short)
}

// learn notes how late a sleep ended, if it ran its course, and returns the time.
// A wake that no margin could cover is left out: widening for it would only burn CPU.
func (w *Waiter) learn(until time.Duration, history *ring.Window) time.Duration {
	now, coverable := w.clock.Now(), widestMargin
	if history == &w.short {
		coverable = longestNap
	}
	if late := now - until; late >= 0 && late <= coverable {
		history.Add(late)
	}
	return now
}
