package fleet

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

// LastTick returns the loop's latest tick, counting those that a sleep has skipped so far.
// In a posted function, give it to a timer.Set before starting a timer on a sleeping match.
func (l *Loop) LastTick() takt.Tick {
	now := l.fleet.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skipSlept(now)
	return takt.Tick(l.glider().LastTick())
}

// Reading returns the answer to a client's ping: see package [netsync]. The loop's time
// runs on in a sleep, and stands still while it is paused and once it has stopped.
// Once it is suspended, it reads as in a stall.
func (l *Loop) Reading() netsync.Reading {
	now := l.fleet.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reading(now)
}

// position is a tick and a part of the next.
type position struct {
	tick     int64
	fraction float64
}

// holdReading keeps a new rate from taking back what a client has been told.
func (l *Loop) holdReading(now time.Duration) {
	r := l.reading(now)
	l.extra().reached = position{r.Tick, r.Fraction}
}

func (l *Loop) reading(now time.Duration) netsync.Reading {
	r, until, stopped := netsync.Reading{Clock: now}, now, l.stopped
	x := l.extras.Load()
	if x != nil {
		r.Clock, stopped = now+x.clockShift, stopped && !x.suspended
	}
	switch {
	case l.paused:
		until = l.extra().pausedAt
	case stopped:
		until = l.stamp()
	}
	r.Tick, r.Fraction, r.Speed = l.glider().Reach(until, l.asleep, l.lag == shedding)
	if x != nil && (x.reached.tick > r.Tick || x.reached.tick == r.Tick && x.reached.fraction > r.Fraction) {
		r.Tick, r.Fraction = x.reached.tick, x.reached.fraction
	}
	if l.paused || stopped {
		r.Speed = 0
	}
	return r
}
