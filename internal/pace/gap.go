package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/wide"
)

// Gap keeps track of the controls, such as Pause and SetScale, that arrive between two frames of a Loop.
//
// A stepper applies the latest controls to the whole time since the last frame. After a Resume it would play the time
// before the Resume too, and after a change from a low frame rate it would count the long wait as a stall. So the loop
// notes when each control arrived, and tells the stepper how much time to skip.
type Gap struct {
	began, at   time.Duration // the last frame's stamp, and the last control's time
	startedLate time.Duration // how long after its stamp the last frame started, if it left ticks owed
	waited      time.Duration // how long the loop chose to wait for the last frame, if it left no ticks owed
	tempo       engine.Tempo  // in force since the last control; set only if controlled

	controlled bool
	paused     time.Duration // how much of the gap the game spent paused
	played     time.Duration // the gap's game time so far, as the real time that it would take at the latest speed
	tick       time.Duration // the latest tempo.Tick that was not zero
	longest    time.Duration // the longest frame interval that a control has replaced
}

// A pause shorter than a tick is not skipped: see excess. longestGrace limits that rule when ticks are slow.
const longestGrace = 50 * time.Millisecond

// Restart begins the gap that follows the frame at stamp.
func (g *Gap) Restart(stamp time.Duration) {
	if g.controlled {
		*g = Gap{}
	}
	g.began, g.at, g.waited, g.startedLate = stamp, stamp, 0, 0
}

// Started notes when the last frame started, how long the loop waited for it, and how many ticks it left owed. Under
// PaceVblank a frame may start long after its stamp, and that delay counts as a chosen wait too.
func (g *Gap) Started(start, waited time.Duration, owed int64, pacing engine.Pacing) {
	if owed > 0 || pacing == engine.PaceVblank {
		g.startedLate = max(start-g.began, 0)
	}
	if owed == 0 {
		g.waited = waited
	}
}

// Controlled reports whether a control has come since the last frame.
func (g *Gap) Controlled() bool { return g.controlled }

// Longest returns the longest frame interval that a control has replaced.
func (g *Gap) Longest() time.Duration { return g.longest }

// Control notes a control that came at now.
func (g *Gap) Control(now time.Duration, before, after engine.Tempo) {
	if !g.controlled {
		g.controlled, g.tick = true, before.Tick
	}
	length := max(now-g.at, 0)
	g.at += length
	switch {
	case before.Paused:
		g.paused += length
	case before.Tick > 0:
		g.played = wide.Add(g.played, length)
	}
	if after.Tick > 0 && after.Tick != g.tick {
		if g.tick > 0 {
			g.played = time.Duration(wide.Floor(int64(g.played), int64(after.Tick), int64(g.tick)))
		}
		g.tick = after.Tick
	}
	g.tempo, g.longest = after, max(g.longest, before.Frame)
}

// Thaw notes that the last control ended a freeze. Frozen is how much of the freeze remained after the last frame. The
// game stood still until the control, so that time counts as paused.
func (g *Gap) Thaw(frozen time.Duration) {
	taken := min(frozen, g.at-g.began-g.paused)
	g.paused, g.played = g.paused+taken, max(g.played-taken, 0)
}

// excess returns the time before the last control that must not be played: the time spent paused, and the time lost to
// a slower speed. Less than a tick of either counts as none. Otherwise a control that is called during a frame would
// put the ticks out of phase with the frames.
func (g *Gap) excess() (paused, slower time.Duration) {
	if g.tempo.Tick == 0 {
		return 0, 0
	}
	if g.paused >= g.grace() {
		paused = g.paused
	}
	if lost := g.at - g.began - g.paused - g.played; lost >= g.tempo.Tick {
		slower = lost
	}
	return paused, slower
}

func (g *Gap) grace() time.Duration { return min(g.tempo.Tick, longestGrace) }

// Skip writes the time to skip into c, and returns the frame's stamp. If there is time to skip, the stamp is moved up
// to the last control, since the stepper cannot skip time that lies after a stamp.
func (g *Gap) Skip(stamp time.Duration, c *engine.Conditions) time.Duration {
	paused, slower := g.excess()
	if paused+slower == 0 || stamp < g.began {
		return stamp
	}
	stamp = max(stamp, g.at)
	// A tick's worth is left, so that a frame that the control has woken runs a tick.
	delta := stamp - g.began
	c.Paused = max(min(paused, delta-g.grace()), 0)
	c.Skipped = c.Paused + max(min(slower, delta-c.Paused-g.tempo.Tick), 0)
	return stamp
}

// Waited returns how much of the time before the frame at stamp was a wait that the loop chose. The ticks of such a
// wait are never dropped. An overrun is not a chosen wait, so the usual backlog limit applies to it.
func (g *Gap) Waited(stamp time.Duration, planned *Plan, longestPlan, frameInterval time.Duration) time.Duration {
	delta, chosen := max(stamp-g.began, 0), max(g.longest, longestPlan)
	switch {
	case (planned.Kind == OnTimer || planned.Kind == Throttled) && stamp == planned.Stamp:
		return delta
	case delta > planned.Interval && delta < g.waited: // the game was running the ticks of a longer wait
		return delta
	case planned.Kind != OnVblank && chosen <= min(planned.Interval, frameInterval):
		if planned.Kind == AtOnce { // a control may have ended a wait
			return min(delta, g.startedLate+min(max(g.at-planned.Deadline, 0), chosen))
		}
		return min(delta, g.startedLate)
	case delta <= chosen+planned.Interval: // a late wake, or falling in with a display
		return delta
	}
	return chosen
}
