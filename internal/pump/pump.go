// Package pump waits for a deadline: it sleeps while that is safe, and spins for the rest.
package pump

import (
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/quirk"
)

// Mode is a way of waiting.
type Mode uint8

// The modes. The first three are takt's Wait values.
const (
	Balanced Mode = iota
	Precise
	Eco
	// Fixed uses Destiny's margins, and learns nothing.
	Fixed
)

// Pump waits on one clock and learns how late its sleeps end. Call Approach until
// Reached, make the frame, and call Finish.
type Pump struct {
	clock      clock.Clock
	napper     napper // nil if the clock has no nap
	sleepsOnly bool
	mode       Mode
	lead       time.Duration // how long before the deadline it counts as reached
	long       oversleep     // of sleeps
	short      oversleep     // of naps
	spun       time.Duration // in the wait in progress
}

type napper interface{ Nap(deadline time.Duration) }

const (
	// frameLead is time to make the frame in. After a sleep the caches are cold, and
	// doing that at the deadline would be most of the lateness.
	frameLead = 10 * time.Microsecond
	// shortestSleep is the least that is cheaper to sleep than to spin.
	shortestSleep = 20 * time.Microsecond
	longestNap    = time.Millisecond
	// widestMargin is one tick of a 250 Hz kernel. A later wake is not the timer's doing.
	widestMargin = 4500 * time.Microsecond

	// The guards cover wakes a little later than any that are remembered.
	spinGuard    = 25 * time.Microsecond
	napGuard     = 80 * time.Microsecond
	preciseGuard = 250 * time.Microsecond

	// spinBudget is the most of each interval that Balanced may spin, as a divisor.
	spinBudget = 20
)

// New returns a pump for c.
func New(c clock.Clock, mode Mode) Pump {
	spinner, ok := c.(interface{ CanSpin() bool })
	p := Pump{clock: c, sleepsOnly: ok && !spinner.CanSpin()}
	p.SetMode(mode)
	p.napper, _ = c.(napper)
	if p.napper != nil {
		// A first guess at a real clock, so that the first frames are punctual too.
		for range 2 {
			p.long.add(preciseGuard)
			p.short.add(2 * spinGuard)
		}
	}
	return p
}

// SetMode keeps what the pump has learnt. A clock that cannot spin makes the mode Eco.
func (p *Pump) SetMode(mode Mode) {
	if p.sleepsOnly && mode != Fixed {
		mode = Eco
	}
	p.mode, p.lead = mode, leads[mode]
}

var leads = [...]time.Duration{Balanced: frameLead, Precise: frameLead, Eco: 0, Fixed: quirk.StartWithin}

// Reached reports whether it is time to make the frame that is due at deadline.
func (p *Pump) Reached(now, deadline time.Duration) bool { return deadline-now <= p.lead }

// Start returns when a frame that is reached at now will start. Only Fixed starts one early.
func (p *Pump) Start(now, deadline time.Duration) time.Duration {
	if p.mode == Fixed {
		return now
	}
	return max(now, deadline)
}

// Approach makes one sleep or one spin towards deadline, and returns the time.
// The caller looks again after each, since a sleep may have been cut short.
func (p *Pump) Approach(now, deadline, interval time.Duration) time.Duration {
	left := deadline - now
	switch p.mode {
	case Eco:
		p.clock.Sleep(deadline)
		return p.clock.Now()
	case Fixed:
		if left >= quirk.SleepFrom {
			return p.sleep(deadline-quirk.SleepMargin, &p.long)
		}
	case Precise:
		margin := min(p.long.rank(1)*9/8+preciseGuard, widestMargin, interval*3/4)
		if left > margin+shortestSleep {
			return p.sleep(deadline-margin, &p.long)
		}
	case Balanced:
		// A long sleep lets the core go cold and ends late. A nap after it is
		// punctual, which leaves only microseconds to spin.
		spin := min(p.short.rank(1)+min(interval/200, spinGuard), interval/spinBudget)
		nap := min(p.long.rank(1)+napGuard, interval/4)
		if left-spin > max(nap+shortestSleep, longestNap) {
			return p.sleep(deadline-spin-nap, &p.long)
		}
		if left-spin > shortestSleep {
			return p.nap(deadline - spin)
		}
	}
	return p.spin(now, deadline-p.lead)
}

// Finish waits out the lead. It returns the frame's start, and how much of the
// whole wait was spent spinning.
func (p *Pump) Finish(now, deadline time.Duration) (start, spun time.Duration) {
	if now < p.Start(now, deadline) {
		now = p.spin(now, deadline)
	}
	spun, p.spun = p.spun, 0
	return now, spun
}

func (p *Pump) spin(now, until time.Duration) time.Duration {
	end := p.clock.Spin(until)
	p.spun += max(end-now, 0)
	return end
}

func (p *Pump) sleep(until time.Duration, history *oversleep) time.Duration {
	p.clock.Sleep(until)
	return p.learn(until, history)
}

func (p *Pump) nap(until time.Duration) time.Duration {
	if p.napper == nil {
		return p.sleep(until, &p.short)
	}
	p.napper.Nap(until)
	return p.learn(until, &p.short)
}

// learn notes how late a sleep ended, if it ran its course, and returns the time.
// A wake that no margin could cover is left out: widening for it would only burn CPU.
func (p *Pump) learn(until time.Duration, history *oversleep) time.Duration {
	now, coverable := p.clock.Now(), widestMargin
	if history == &p.short {
		coverable = longestNap
	}
	if late := now - until; late >= 0 && late <= coverable {
		history.add(late)
	}
	return now
}
