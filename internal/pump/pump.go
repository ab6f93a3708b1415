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
	Destiny
)

// Pump waits on one clock and learns how late its sleeps end.
type Pump struct {
	clock  clock.Clock
	napper napper // nil if the clock has no nap
	mode   Mode
	long   oversleep     // of sleeps
	short  oversleep     // of naps
	spun   time.Duration // in the wait in progress
}

type napper interface{ Nap(deadline time.Duration) }

const (
	preciseFloor = 250 * time.Microsecond
	widestMargin = 4 * time.Millisecond
	// shortestSleep is the least that is cheaper to sleep than to spin.
	shortestSleep = 20 * time.Microsecond
	// spinBudget is the most of each interval that Balanced may spin, as a divisor.
	spinBudget = 20
	// The guards cover wakes a little later than any that are remembered.
	spinGuard  = 25 * time.Microsecond
	napGuard   = 80 * time.Microsecond
	longestNap = time.Millisecond
)

// New returns a pump for c. A clock that cannot spin makes it Eco.
func New(c clock.Clock, mode Mode) Pump {
	if spinner, ok := c.(interface{ CanSpin() bool }); ok && !spinner.CanSpin() && mode != Destiny {
		mode = Eco
	}
	p := Pump{clock: c, mode: mode}
	if p.napper, _ = c.(napper); p.napper != nil {
		// A first guess at a real clock, so that the first frames are punctual too.
		for range 2 {
			p.long.add(10 * spinGuard)
			p.short.add(2 * spinGuard)
		}
	}
	return p
}

// Reached reports whether a frame due at deadline may start.
func (p *Pump) Reached(now, deadline time.Duration) bool {
	if p.mode == Destiny {
		return deadline-now <= quirk.StartWithin
	}
	return now >= deadline
}

// Approach makes one sleep or one spin towards deadline, and returns the time.
// The caller looks again after each, since a sleep may have been cut short.
func (p *Pump) Approach(now, deadline, interval time.Duration) time.Duration {
	left := deadline - now
	switch p.mode {
	case Eco:
		p.clock.Sleep(deadline)
		return p.clock.Now()
	case Destiny:
		if left >= quirk.SleepFrom {
			return p.sleep(deadline-quirk.SleepMargin, &p.long)
		}
		deadline -= quirk.StartWithin
	case Precise:
		margin := min(p.long.rank(1)*9/8+preciseFloor, widestMargin, interval*3/4)
		if left > margin+shortestSleep {
			return p.sleep(deadline-margin, &p.long)
		}
	case Balanced:
		// A long sleep lets the core go cold and ends late. A nap after it is
		// punctual, which leaves only microseconds to spin.
		spin := min(p.short.rank(1)+min(interval/200, spinGuard), interval/spinBudget)
		if left > spin+longestNap {
			return p.sleep(deadline-spin-min(p.long.rank(1)+napGuard, longestNap), &p.long)
		}
		if left > spin+shortestSleep {
			return p.nap(deadline - spin)
		}
	}
	end := p.clock.Spin(deadline)
	p.spun += max(end-now, 0)
	return end
}

// Finish ends a wait, and returns how much of it was spent spinning.
func (p *Pump) Finish() time.Duration {
	spun := p.spun
	p.spun = 0
	return spun
}

func (p *Pump) sleep(until time.Duration, history *oversleep) time.Duration {
	slept := p.clock.Sleep(until)
	now := p.clock.Now()
	if slept {
		p.learn(history, now-until)
	}
	return now
}

func (p *Pump) nap(until time.Duration) time.Duration {
	if p.napper == nil {
		return p.sleep(until, &p.short)
	}
	p.napper.Nap(until)
	now := p.clock.Now()
	p.learn(&p.short, now-until)
	return now
}

// learn notes how late a sleep ended. One that no margin could have covered was
// not the timer's doing but a busy machine's, where spinning longer only harms.
func (p *Pump) learn(history *oversleep, late time.Duration) {
	coverable := longestNap
	if p.mode == Precise {
		coverable = widestMargin
	}
	if late >= 0 && late <= coverable {
		history.add(late)
	}
}
