package match

import (
	"math"
	"time"

	"github.com/takt/takt/netsync"
)

// readings is what a clock keeps so that its answers to pings never jump or go back.
type readings struct {
	// held is the position at the last pause or change of rate, and no reading is earlier. A lower rate turns
	// the same wait into a smaller part of a tick, which would otherwise move the reading back.
	held position
	// shift is added to the fleet's time, so that a resumed match's readings continue the clock of the fleet that it came from.
	shift time.Duration
}

// position is a tick, and a part of the next.
type position struct {
	tick     int64
	fraction float64
}

func (p position) before(other position) bool {
	return p.tick < other.tick || p.tick == other.tick && p.fraction < other.fraction
}

// Reading returns the answer to a client's ping.
func (c *Clock) Reading(now time.Duration) netsync.Reading {
	at, speed := c.readings.held, 0.0
	if running := !c.paused && (!c.stopped || c.suspended); running {
		speed = c.rate.Hz()
		if reached := c.position(now); at.before(reached) {
			at = reached
		}
	}
	return netsync.Reading{Clock: now + c.readings.shift, Tick: at.tick, Fraction: at.fraction, Speed: speed, Interval: c.rate.Interval()}
}

// position returns how far the match's time has come. An awake match counts only the
// ticks that it will run, and not those that it will drop. A sleeping match counts every tick.
func (c *Clock) position(now time.Duration) position {
	owed := c.dueBy(now)
	if most := c.mostOwed(0); owed > most && !c.Asleep() {
		return position{c.last.Index + most, math.Nextafter(1, 0)}
	}
	tick := c.last.Index + owed
	from, to := c.timeOf(tick), c.timeOf(tick+1)
	return position{tick, float64(now-c.delay-from) / float64(to-from)}
}

func (c *Clock) holdReading(now time.Duration) {
	reading := c.Reading(now)
	c.readings.held = position{reading.Tick, reading.Fraction}
}
