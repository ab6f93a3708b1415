package stats

import (
	"cmp"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
)

// sample is all that is kept of a frame.
type sample struct {
	times          [quantityCount]time.Duration // updateCost is for all its ticks
	target         time.Duration                // what its frame time was held to; zero in a step or a sprint
	delta, dropped time.Duration
	droppedTicks   int64
	load           engine.Load
	late           LateFrame // By is zero if it was not
	ticks          int32
	reports        uint16 // how many show reports came with it; a series holds those
	drawn          bool
	skippedStack   bool
}

const none = measure.Unmeasured

// sampler turns frames into samples, which takes a memory of the frame before.
type sampler struct {
	judge     measure.Judge
	animation animation
	forced    bool // the frame before was
}

func (p *sampler) sample(f *takt.Frame, t *takt.Timing) sample {
	r := p.judge.Next(f, *t)
	s := sample{
		times: [quantityCount]time.Duration{r.Took, none, none, none, none}, load: r.Cost.Load(),
		delta: max(f.Delta, 0), droppedTicks: f.DroppedTicks, dropped: f.TickRate.Duration(f.DroppedTicks),
		ticks: int32(f.TickCount), drawn: t.Drawn, skippedStack: measure.FindingsOf(f.Index, t.Findings).StackSkipped,
	}
	if !f.Forced && !p.forced {
		s.target = r.HeldTo
	}
	p.forced = f.Forced
	if f.TickCount > 0 {
		s.times[updateCost] = max(t.Update, 0)
	}
	if r.Cost.Drawn || r.Cost.Server {
		s.times[drawCost] = max(t.Draw, 0)
	}
	// A faster rate brings in a deadline that has already gone by. That is no one's fault.
	hurried := r.HeldTo-r.Target > cmp.Or(p.judge.Tolerance, measure.Tolerance(r.Target, false))
	if !f.Reset && !f.Forced && !hurried {
		s.times[lateness] = max(t.Start-t.Deadline, 0)
	}
	if late := &r.Late; late.By > 0 {
		s.late = LateFrame{
			Index: f.Index, Start: t.Start, By: late.By, After: r.Took, Cause: Cause(late.Cause),
			Zone: late.Zone, Function: late.Stack.Function, Stack: late.Stack.Functions, State: late.Stack.State,
			Source: late.Stack.Source, Tick: late.Tick,
		}
	}
	s.times[animationError] = p.animation.next(f, t, r.Cost.Step, r.Took != none)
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
