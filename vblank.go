package takt

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/internal/quirk"
)

// VblankConfig configures [PaceVblank]. Set Display or VariableRefresh.
//
// Until the display has found its period, and whenever its refreshes stop, the
// loop is paced by timer at [Config.FrameRate]. It never relies on a present to
// block, so it does not race when vsync is off.
type VblankConfig struct {
	// Display says when the screen refreshes. If it is also an [Observer], the loop
	// tells it of each frame.
	Display Display
	// Divisor starts a frame on every Nth refresh, up to 16. By default it is 1, or
	// the nearest match to Config.FrameRate if that is set.
	Divisor int
	// Offset moves frames after the refresh, or before it if negative, by up to a second.
	Offset time.Duration
	// LateStart begins each frame just in time to finish for its refresh, judging
	// by recent frames, so that input is polled as late as possible.
	LateStart bool
	// AutoDivisor settles on a steady 30 rather than a ragged 45. The divisor goes
	// up when over 10% of frames miss their refresh in 2 s, and comes back after
	// 2 s in which none would have missed.
	AutoDivisor bool
	// VariableRefresh is the top rate of a display that follows the game (G-Sync,
	// FreeSync). There is no grid to keep to, so frames are paced by timer, at
	// Config.FrameRate if that is set and never above 97% of this.
	VariableRefresh Rate
}

const (
	maxDivisor = 16
	// staleAfter is how long the grid is trusted without a refresh to confirm it.
	staleAfter    = 75 * time.Millisecond
	divisorWindow = 2 * time.Second
	// lateStartSlack covers the wake, the present and a small rise in the work.
	lateStartSlack = 1500 * time.Microsecond
)

func (c VblankConfig) check() error {
	switch {
	case c.VariableRefresh != (Rate{}):
		return c.VariableRefresh.check("Vblank.VariableRefresh")
	case c.Display == nil:
		return errors.New("takt: Vblank.Display is nil; want a display or Vblank.VariableRefresh with PaceVblank")
	case c.Divisor < 0 || c.Divisor > maxDivisor:
		return fmt.Errorf("takt: Vblank.Divisor is %d; want from 1 to %d, or 0 for the default", c.Divisor, maxDivisor)
	case c.Offset.Abs() > time.Second:
		return fmt.Errorf("takt: Vblank.Offset is %v; want from -1s to 1s", c.Offset)
	}
	return nil
}

// vblankPacer plans frames on a display's grid.
type vblankPacer struct {
	VblankConfig
	destiny bool
	period  time.Duration // of the display, in the latest plan

	work     [32]time.Duration // of recent frames
	nextWork int

	extra  int // added to the divisor by AutoDivisor
	window struct {
		length, worst  time.Duration
		frames, missed int
	}
}

func (v *vblankPacer) variable() bool { return v.VariableRefresh.valid() }

// capped returns the rate to pace by timer, given the frame rate that the user
// chose, if any, and the one in force.
func (v *vblankPacer) capped(chosen, rate Rate) Rate {
	if !v.variable() {
		return rate
	}
	// At the very top of its range a display falls back to vsync, and queues frames.
	top := Every(min(v.VariableRefresh.Interval()*100/97, maxSeconds*time.Second))
	if chosen.Interval() > top.Interval() {
		return chosen
	}
	return top
}

// plan returns the frame that follows the one stamped last, or false if the
// display's grid is unknown or stale.
func (v *vblankPacer) plan(now, ready, last time.Duration, chosen Rate) (plan, bool) {
	if v.variable() {
		return plan{}, false
	}
	refresh, ok := v.Display.Refresh(now)
	if !ok || refresh.Period < shortestFrame || refresh.Period > time.Second {
		return plan{}, false
	}
	v.period = refresh.Period
	interval := v.divisor(chosen) * v.period
	timeout := max(staleAfter, 2*interval+v.period)
	if v.destiny {
		timeout = quirk.VblankTimeout
	}
	if (now - refresh.At).Abs() > timeout {
		return plan{}, false
	}

	// The grid point nearest to one interval after the last frame.
	ideal := last + interval + v.period/2
	slot := ideal - ((ideal-refresh.At-v.Offset)%v.period+v.period)%v.period
	delay, usable := time.Duration(0), v.period
	if v.LateStart {
		worst := slices.Max(v.work[:])
		if worst > 0 {
			delay, usable = max(interval-worst-worst/10-lateStartSlack, 0), interval
		}
	}
	// Work that overran moves the frame to a later refresh. A late wake does too, but
	// must not make it wait again, or wakes that are always late would starve the game.
	slot = v.stillUsable(slot, usable, ready)
	deadline := slot + delay
	slot = v.stillUsable(slot, usable, now)
	return plan{deadline: max(deadline, min(slot, now)), stamp: slot, interval: interval, kind: onVblank}, true
}

// stillUsable returns the first grid point from slot that is less than usable before now.
func (v *vblankPacer) stillUsable(slot, usable, now time.Duration) time.Duration {
	if overdue := now - slot - usable; overdue >= 0 {
		slot += (overdue/v.period + 1) * v.period
	}
	return slot
}

func (v *vblankPacer) divisor(chosen Rate) time.Duration {
	divisor := time.Duration(v.Divisor)
	if divisor == 0 {
		divisor = max((chosen.Interval()+v.period/2)/v.period, 1)
	}
	return divisor + time.Duration(v.extra)
}

// ended learns from a frame that was planned on the grid.
func (v *vblankPacer) ended(planned plan, t *Timing) {
	work := t.Update + t.Draw
	v.work[v.nextWork] = max(work, 1)
	v.nextWork = (v.nextWork + 1) % len(v.work)
	if !v.AutoDivisor {
		return
	}
	w := &v.window
	w.frames++
	w.length += max(planned.interval, t.End-t.Start)
	w.worst = max(w.worst, work)
	if t.Start+work > planned.stamp+planned.interval {
		w.missed++
	}
	if w.length < divisorWindow {
		return
	}
	// A single long hitch can fill the window, and says nothing of the steady load.
	if w.missed > 1 && w.missed*10 > w.frames {
		v.extra = min(v.extra+1, maxDivisor-1)
	} else if faster := planned.interval - v.period; v.extra > 0 && w.worst < faster-faster/10 {
		v.extra--
	}
	w.length, w.worst, w.frames, w.missed = 0, 0, 0, 0
}
