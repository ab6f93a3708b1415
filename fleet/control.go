package fleet

import (
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/wide"
)

// Pause stops the loop's ticks and its game time, once a tick in progress has run. A
// paused loop costs nothing, but keeps its share of the load.
func (l *Loop) Pause() {
	l.control(func(now time.Duration) {
		if !l.paused {
			l.skipSlept(now)
			l.paused, l.extra().pausedAt = true, now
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
		x := l.extra()
		stamp := l.stamp() + (now - x.pausedAt).Truncate(l.interval)
		if x.slower != 0 { // time from before the pause would come as a burst at the new rate
			stamp = max(l.stamp(), l.fleet.newPhase(now, l.interval))
		}
		l.advancePaused(stamp) // the stepper made no frame in the pause, and must see it before it ends
		l.plan()
		l.paused = false
		l.fleet.books.paused--
	})
}

// advancePaused brings the stepper up to stamp and to the latest rate, and runs no tick.
func (l *Loop) advancePaused(stamp time.Duration) {
	l.stepper.Pause()
	l.stepper.Advance(stamp)
	(*engine.Stepper)(&l.stepper).Resume() // the fleet accounts for the wait itself
	if x := l.extras.Load(); x != nil {
		x.slower = 0
	}
}

// SetTickRate changes the rate from the loop's next tick. Game time goes on from
// where it is. A lower rate does not make a sleep last longer: it ends at an earlier Index instead.
func (l *Loop) SetTickRate(rate takt.Rate) error {
	if rate.Interval() == 0 {
		return fmt.Errorf("fleet: TickRate is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz", rate)
	}
	l.control(func(now time.Duration) {
		l.skipSlept(now)
		l.holdReading(now)
		x := l.extra()
		applied := max(x.slower, l.interval)
		if _, last := l.glider().Position(); l.asleep && x.sleepUntil != math.MaxInt64 && rate.Interval() > applied {
			x.sleepUntil = last + wide.Ceil(x.sleepUntil-last, int64(applied)-1, int64(rate.Interval()))
		}
		_ = l.stepper.SetTickRate(rate) // checked above
		// A lower rate is applied at once. If the rate rises again before a tick, the
		// stepper then knows that the wait was chosen, and does not play it as a burst.
		l.interval = rate.Interval()
		if l.interval >= applied {
			l.advancePaused(l.stamp())
		} else {
			x.slower = applied
		}
		if l.asleep {
			l.applyFasterRate(now)
			l.plan()
		} else if next, _ := l.stepper.NextTick(); next >= now {
			l.next = next
		} else { // loops sped up together would all be due now, and stay in step
			l.next = min(l.next, l.fleet.newPhase(now, l.interval)+l.interval)
		}
		l.fleet.reckon(l)
	})
	return nil
}

// plan sets when the next tick is due.
func (l *Loop) plan() {
	l.next, _ = l.stepper.NextTick()
	if l.asleep {
		l.next = l.glider().DueOf(l.extra().sleepUntil)
	}
}

// control makes a change with the loop out of the agenda, then puts it where it
// belongs. A loop in a turn is put there by its worker.
func (l *Loop) control(change func(now time.Duration)) {
	f := l.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	f.control(l, change)
	f.rouse(f.now())
}

func (f *Fleet) control(l *Loop, change func(now time.Duration)) {
	l.mu.Lock()
	if l.stopped {
		l.mu.Unlock()
		return
	}
	f.agenda.remove(l)
	before := l.next
	change(f.now())
	l.steady = l.glider().Steady()
	if l.next != before {
		l.rank = l.next
	}
	l.mu.Unlock()
	if l.place != claimed {
		f.put(l)
	}
}
