package takt

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// gapLog follows the controls that come between two frames of a Loop.
//
// A stepper applies the latest controls to the whole frame. That would play the wait
// before a Resume, and would count a wait at a low rate as a stall. So the loop
// notes when each control came, and tells the stepper how much time to skip.
type gapLog struct {
	began, at   time.Duration // the last frame's stamp, and the last control's time
	startedLate time.Duration // how long after its stamp the last frame started, if it left ticks owed
	tempo       tempo         // since at; set only if controlled

	controlled bool
	paused     time.Duration
	played     time.Duration // the real time that the game time so far would take at tick
	tick       time.Duration // the latest tempo.tick that was not zero
	longest    time.Duration // frame interval
}

// longestGrace bounds the pause that is too short to skip, when ticks are slow.
const longestGrace = 50 * time.Millisecond

// restart begins the gap that follows the frame at stamp.
func (g *gapLog) restart(stamp time.Duration) {
	if g.controlled {
		*g = gapLog{}
	}
	g.began, g.at, g.startedLate = stamp, stamp, 0
}

// control notes a control that came at now.
func (g *gapLog) control(now time.Duration, before, after tempo) {
	if !g.controlled {
		g.controlled, g.tick = true, before.tick
	}
	length := max(now-g.at, 0)
	g.at += length
	switch {
	case before.paused:
		g.paused += length
	case before.tick > 0:
		g.played = wide.Add(g.played, length)
	}
	if after.tick > 0 && after.tick != g.tick {
		if g.tick > 0 {
			g.played = time.Duration(wide.Floor(int64(g.played), int64(after.tick), int64(g.tick)))
		}
		g.tick = after.tick
	}
	g.tempo, g.longest = after, max(g.longest, before.frame)
}

// excess returns the time before the last control that was paused, and the time that was
// lost to a slower speed. Either counts as none if it is less than a tick, so that a
// control made in a frame leaves the ticks in phase with the frames.
func (g *gapLog) excess() (paused, slower time.Duration) {
	if g.tempo.tick == 0 {
		return 0, 0
	}
	if g.paused >= g.grace() {
		paused = g.paused
	}
	if lost := g.at - g.began - g.paused - g.played; lost >= g.tempo.tick {
		slower = lost
	}
	return paused, slower
}

func (g *gapLog) grace() time.Duration { return min(g.tempo.tick, longestGrace) }

// skip sets the time to skip, and returns the frame's stamp. That is no earlier than the
// control, since time after the stamp could not be skipped.
func (g *gapLog) skip(stamp time.Duration, c *conditions) time.Duration {
	paused, slower := g.excess()
	if paused+slower == 0 || stamp < g.began {
		return stamp
	}
	stamp = max(stamp, g.at)
	// A tick's worth is left, so that a frame that the control has woken runs a tick.
	delta := stamp - g.began
	c.paused = max(min(paused, delta-g.grace()), 0)
	c.Skipped = c.paused + max(min(slower, delta-c.paused-g.tempo.tick), 0)
	c.changed = true
	return stamp
}

// waited returns how much of the frame at stamp was a wait that the loop chose. An ordinary
// frame that overran is not one: the usual backlog limit is for that.
func (g *gapLog) waited(stamp time.Duration, planned *plan, longestPlan, frameInterval time.Duration) time.Duration {
	delta, chosen := max(stamp-g.began, 0), max(g.longest, longestPlan)
	switch {
	case (planned.kind == onTimer || planned.kind == throttled) && stamp == planned.stamp:
		return delta
	case planned.kind != onVblank && chosen <= min(planned.interval, frameInterval):
		return min(delta, g.startedLate)
	case delta <= chosen+planned.interval: // a late wake, or falling in with a display
		return delta
	}
	return chosen
}
