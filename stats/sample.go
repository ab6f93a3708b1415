package stats

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
)

// none stands for a time that a frame does not have.
const none time.Duration = -1

// sample is all that is kept of a frame.
type sample struct {
	times          [quantityCount]time.Duration // updateCost is for all its ticks
	delta, dropped time.Duration
	droppedTicks   int64
	load           engine.Load
	late           LateFrame // By is zero if it was not
	ticks          int32
	reports        uint16 // how many show reports came with it; a series holds those
	drawn          bool
	skippedStack   bool
}

// sampler turns frames into samples, which takes a memory of the frame before.
type sampler struct {
	judge     measure.Judge
	animation animation
	target    time.Duration // the interval of Config.Target

	tickRate takt.Rate
	step     time.Duration // its interval, kept to save a division
}

func (p *sampler) sample(f *takt.Frame, t *takt.Timing) sample {
	if f.TickRate != p.tickRate {
		p.tickRate, p.step = f.TickRate, f.TickRate.Interval()
	}
	if t.Interval <= 0 {
		t.Interval = f.FrameRate.Interval()
	}
	if t.Deadline <= t.Ready && f.Pacing == takt.PaceHost && p.target > 0 {
		t.Interval = min(t.Interval, p.target) // a wait of the loop's own, as without the focus, is not held to it
	}
	s := sample{
		times: [quantityCount]time.Duration{none, none, none, none, none},
		delta: max(f.Delta, 0), droppedTicks: f.DroppedTicks, dropped: f.TickRate.Duration(f.DroppedTicks),
		ticks: int32(f.TickCount), drawn: t.Drawn, skippedStack: measure.FindingsOf(f.Index, t.Findings).StackSkipped,
	}
	if f.TickCount > 0 {
		s.times[updateCost] = max(t.Update, 0)
	}
	cost := engine.FrameCost{
		TickSource: engine.TickSource(f.TickSource), Scale: f.Scale, Step: p.step, Interval: t.Interval,
		Ticks: f.TickCount, Dropped: f.DroppedTicks, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: f.SkipDraw && !f.Forced,
	}
	s.load = cost.Load()
	if cost.Drawn || cost.Server {
		s.times[drawCost] = max(t.Draw, 0)
	}

	previous, follows := p.judge.Previous(f, t)
	if follows {
		s.times[frameTime] = t.Start - previous.Start
	}
	// A faster rate brings in a deadline that has already gone by. That is no one's fault.
	hurried := previous.Interval-t.Interval > p.judge.ToleranceAt(t.Interval)
	if !f.Reset && !f.Forced && !hurried {
		s.times[lateness] = max(t.Start-t.Deadline, 0)
	}
	if late := p.judge.Next(f, t); late.By > 0 {
		s.late = LateFrame{
			Index: f.Index, Start: t.Start, By: late.By, Cause: Cause(late.Cause),
			Zone: late.Zone, Function: late.Stack.Function, Stack: late.Stack.Functions, State: late.Stack.State,
			Source: late.Stack.Source, Tick: late.Tick,
		}
	}
	s.times[animationError] = p.animation.next(f, t, p.step, follows)
	return s
}

// animation compares how far the game moves between draws with how far real time does.
type animation struct {
	gameTime time.Duration
	alpha    float64

	comparable bool    // there was a draw, and the game has run on the clock ever since
	moved      float64 // since that draw, in nanoseconds of real time
	drawEnd    time.Duration
}

func (a *animation) next(f *takt.Frame, t *takt.Timing, step time.Duration, follows bool) time.Duration {
	scale := f.Scale
	if f.Destiny.FixedClock { // which runs a tick a frame at any scale
		scale = 1
	}
	running := !f.Paused && !f.Forced && !f.Frozen && scale > 0
	a.comparable = a.comparable && follows && running
	if a.comparable {
		a.moved += (float64(f.GameTime-a.gameTime) + (f.Alpha-a.alpha)*float64(step)) / scale
	}
	a.gameTime, a.alpha = f.GameTime, f.Alpha
	if !t.Drawn {
		return none
	}
	size := none
	if a.comparable {
		size = (time.Duration(a.moved) - (t.End - a.drawEnd)).Abs()
	}
	a.comparable, a.moved, a.drawEnd = running, 0, t.End
	return size
}
