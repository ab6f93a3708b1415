package capture

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// A row of version 1 or 2 says how many ticks ran and how many were dropped, but not what the clocks read.
// This file adds the rows up to find that. It decides no tick, so the engine is free to change. Its constants
// and rounding are part of those formats, and must stay as they are.
const (
	oldTickHz     = 60
	oldMaxBacklog = 250 * time.Millisecond
	oldScaleUnit  = 720_720_000 // a scale is a whole number of these parts
	oldQueuedStep = 33333 * time.Microsecond
	oldTickCap    = 10 // Destiny's
)

// oldClocks is the running totals of a recording of version 1 or 2.
type oldClocks struct {
	version int
	config  takt.Config
	before  takt.Frame
	origin  takt.Tick // the latest tick before a change of rate, or the latest variable step; game time counts on from there
	host    oldHostFilter

	owed int64 // ticks that are due and have not run; -1 after a tick has run early
	part int64 // of the next tick, in the units of takt.Remainders
	dust int64 // of a nanosecond of scaled time, in parts of oldScaleUnit
	held bool  // the tick limit is holding back a tick that is due
}

func newOldClocks(version int, cfg takt.Config) *oldClocks {
	cfg.MaxBacklog = cmp.Or(cfg.MaxBacklog, oldMaxBacklog)
	tickRate := cmp.Or(cfg.TickRate, takt.Hz(oldTickHz))
	if cfg.Quirks.Destiny {
		tickRate = cmp.Or(cfg.FrameRate, tickRate)
	}
	frameRate := cmp.Or(cfg.FrameRate, tickRate)
	if cfg.Pacing == takt.PaceHost && !cfg.Quirks.Destiny {
		frameRate = cmp.Or(cfg.FrameRate, takt.Hz(oldTickHz))
	}
	c := &oldClocks{version: version, config: cfg, before: takt.Frame{TickRate: tickRate, FrameRate: frameRate, LastTick: cfg.SavedTick.Index}}
	if saved := cfg.SavedTick; saved.Time != 0 && saved.Time != tickRate.Duration(saved.Index) {
		c.origin = saved
	}
	c.before.GameTime = c.timeOf(c.before.LastTick, tickRate)
	return c
}

func (c *oldClocks) timeOf(tick int64, rate takt.Rate) time.Duration {
	return wide.Add(c.origin.Time, rate.Duration(tick-c.origin.Index))
}

// complete fills in what a row lacks of its frame.
func (c *oldClocks) complete(f *takt.Frame, old *oldCells) error {
	f.UITime, f.LastTick = wide.Add(c.before.UITime, f.Delta), wide.Add(c.before.LastTick, int64(f.TickCount))
	f.GameDelta = wide.Mul(f.TickRate.Interval(), f.TickCount)
	switch policy := c.config.Policy; {
	case policy == takt.Variable || policy == takt.OnePerFrame && c.config.Quirks.Destiny:
		f.TickSource = takt.EveryFrame
	case policy == takt.OnePerFrame:
		f.TickSource = takt.ByFrame
	}
	f.SmoothDelta = c.measure(f)
	played := c.playedTime(f)
	switch {
	case f.Paused || f.Forced || f.Frozen:
	case f.TickSource == takt.ByClock:
		c.accumulate(f, played, old.limit-c.before.LastTick)
	case f.Limited && f.TickCount == 0:
	case c.config.Policy == takt.Variable:
		c.stepVariable(f, played, old.waited)
	case f.TickSource == takt.ByFrame:
		_, inTick := cycleOf(f.TickRate)
		c.part = (c.part + wide.Ceil(scaleOf(f)%oldScaleUnit, inTick, oldScaleUnit)) % inTick
	default:
		c.add(f, played)
		c.owed, f.Destiny.FixedClock = 0, true
	}
	if mayOwe := c.config.Policy == takt.Queue || c.config.MaxCatchUp != 0; c.owed < -1 || c.owed > 0 && !mayOwe {
		return fmt.Errorf("the %d ticks of frame %d do not fit its time: was Config.Loop the config of the recorded loop?", f.TickCount, f.Index)
	}
	c.setGameTime(f)
	c.setAlpha(f)
	if f.Reset {
		f.SmoothDelta = min(f.SmoothDelta, f.FrameRate.Duration(1))
	}
	c.before = *f
	return nil
}

// measure returns the length that the recorded game took the frame to have.
func (c *oldClocks) measure(f *takt.Frame) time.Duration {
	switch {
	case f.Pacing != takt.PaceHost:
		length := c.host.settle(f.Delta)
		c.host = oldHostFilter{}
		return length
	case f.Reset || f.Index == 1 && f.Delta == 0:
		return c.host.settle(f.Delta)
	case c.config.Policy == takt.Queue && c.owed > 0:
		return f.Delta
	}
	return c.host.step(f.Delta)
}

// playedTime returns the frame's length, less what was skipped, waited at an old rate or forgiven by a Reset.
func (c *oldClocks) playedTime(f *takt.Frame) time.Duration {
	played, ordinary := max(f.SmoothDelta-f.Skipped, 0), f.FrameRate.Duration(1)
	if f.TickRate != c.before.TickRate {
		played -= max(min(played, c.before.FrameRate.Duration(1))-ordinary, 0)
		c.origin = takt.Tick{Index: c.before.LastTick, Time: c.before.GameTime}
		_, from := cycleOf(c.before.TickRate)
		_, to := cycleOf(f.TickRate)
		c.part = wide.Floor(c.part, to, from)
		if c.held {
			c.part = to - 1
		}
	}
	if f.Reset {
		played, c.owed = min(played, ordinary), min(c.owed, 0)
	}
	return played
}

func scaleOf(f *takt.Frame) int64 { return int64(math.Round(min(f.Scale*oldScaleUnit, 1<<62))) }

// scaled returns the game time in a length of real time, and carries the remainder.
func (c *oldClocks) scaled(f *takt.Frame, length time.Duration) (game int64) {
	game, c.dust = wide.MulAddDiv(int64(length), scaleOf(f), c.dust, oldScaleUnit)
	return game
}

// add turns real time into ticks that are owed.
func (c *oldClocks) add(f *takt.Frame, played time.Duration) {
	inNanosecond, inTick := cycleOf(f.TickRate)
	var due int64
	due, c.part = wide.MulAddDiv(c.scaled(f, played), inNanosecond, c.part, inTick)
	if c.config.Quirks.Destiny {
		if f.Destiny.ForcedOne {
			due = 1
		}
		f.Destiny.Accumulated = uint8(min(due, oldTickCap))
	}
	c.owed = wide.Add(c.owed, due)
}

// accumulate adds the frame's time, and takes out its ticks. If the frame is Limited, room is how many the limit allowed.
func (c *oldClocks) accumulate(f *takt.Frame, played time.Duration, room int64) {
	room = max(room, 0)
	if !f.Limited {
		room = math.MaxInt64
	}
	if c.held && room == 0 && c.owed == 0 || f.Scale == 0 && !c.config.Quirks.Destiny {
		return
	}
	if c.held && room > c.owed {
		played = c.release(f, played)
	}
	if c.config.Quirks.Destiny && c.config.Policy == takt.Queue && c.owed > 0 && f.TickCount > 0 {
		f.SkipInput, f.GameDelta = true, oldQueuedStep
	}
	c.add(f, played)
	if _, inTick := cycleOf(f.TickRate); c.owed > room {
		c.owed, c.part, c.held = room, inTick-1, true
	}
	c.owed = wide.AddSigned(c.owed-int64(f.TickCount), -f.DroppedTicks)
}

// release makes the held tick due in place of the first that played would bring, if it brings any. It returns the rest of played.
func (c *oldClocks) release(f *takt.Frame, played time.Duration) time.Duration {
	inNanosecond, inTick := cycleOf(f.TickRate)
	if game, _ := wide.MulAddDiv(int64(played), scaleOf(f), c.dust, oldScaleUnit); game < wide.Ceil(inTick-c.part, 1, inNanosecond) {
		return played
	}
	c.owed, c.part, c.held = c.owed+1, 0, false
	return max(played-time.Duration(wide.Floor(int64(f.TickRate.Duration(1)), oldScaleUnit, max(scaleOf(f), 1))), 0)
}

// stepVariable finds the length of a Variable tick. A frame that dropped time played only as much as the backlog limit.
func (c *oldClocks) stepVariable(f *takt.Frame, played, waited time.Duration) {
	length := func(rate takt.Rate) time.Duration {
		ticks, cycle := rate.Cycle()
		return cycle / time.Duration(ticks)
	}
	limit := max(c.config.MaxBacklog, length(f.TickRate), length(f.FrameRate))
	if added := f.SmoothDelta - f.Delta; added > 0 {
		waited = wide.Add(max(waited, min(f.Delta, limit)), added)
	}
	if waited >= c.config.MaxBacklog {
		waited = wide.Add(waited, c.config.MaxBacklog)
	}
	if c.version > 1 {
		limit = max(limit, length(c.before.FrameRate), waited)
	}
	if f.DroppedTicks > 0 {
		played = min(played, limit)
	}
	if step := time.Duration(c.scaled(f, played)); f.TickCount == 1 {
		f.GameDelta, c.origin = step, takt.Tick{Index: f.LastTick, Time: wide.Add(c.before.GameTime, step)}
	}
}

func (c *oldClocks) setGameTime(f *takt.Frame) {
	f.GameTime = c.timeOf(f.LastTick, f.TickRate)
	switch inNanosecond, inTick := cycleOf(f.TickRate); {
	case f.TickCount <= 1:
	case f.GameTime == math.MaxInt64:
		f.Remainders.GameTime = int64(c.timeOf(c.before.LastTick+1, f.TickRate))
	default: // the products may wrap, which leaves their small difference exact
		f.Remainders.GameTime = int64(f.GameTime-c.origin.Time)*inNanosecond - (f.LastTick-c.origin.Index)*inTick
	}
}

// setAlpha gives the part of the next tick, with no smoothing. Alpha falls only when a tick runs, so the picture never goes back.
func (c *oldClocks) setAlpha(f *takt.Frame) {
	f.OwedTicks, f.Early, f.Remainders.NextTick = max(c.owed, 0), c.owed < 0, c.part
	switch _, inTick := cycleOf(f.TickRate); {
	case f.TickSource == takt.EveryFrame:
	case f.Frozen:
		f.Alpha = (alphaUnit - 1.0) / alphaUnit
	case !f.Early:
		f.Alpha = float64(wide.Floor(c.part, alphaUnit, inTick)) / alphaUnit
	}
	if f.TickCount == 0 || f.Forced {
		f.Alpha = max(f.Alpha, c.before.Alpha)
	}
}
