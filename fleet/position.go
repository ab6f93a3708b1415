package fleet

import (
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
func (l *Loop) Reading() netsync.Reading {
	now := l.fleet.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	r, until := netsync.Reading{Clock: now}, now
	switch {
	case l.paused:
		until = l.extra().pausedAt
	case l.stopped:
		until = l.stamp()
	}
	r.Tick, r.Fraction, r.Speed = l.glider().Reach(until, l.asleep)
	if l.paused || l.stopped {
		r.Speed = 0
	}
	return r
}
