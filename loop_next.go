package takt

import (
	"context"
	"math"
	"time"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/pace"
)

// currentFrame is the frame that was made last.
type currentFrame struct {
	frame  Frame
	timing Timing
	step   time.Duration // of its ticks
	open   bool          // frame has not ended
}

// Next ends the last frame, waits until the next is due, and returns it. It is for
// an engine's callback, with [PaceHost], and for a select, with [Loop.Ready].
//
// Any goroutine may call it, but only one at a time. It returns [ErrClosed] after Close.
// If ctx ends first it returns the context's error, and a later call loses no tick.
func (l *Loop) Next(ctx context.Context) (Frame, error) {
	if err := l.acquire(); err != nil {
		return Frame{}, err
	}
	defer l.release() //nolint:errcheck // it can only fail to free a timer, which loses nothing
	if err := l.next(ctx); err != nil {
		return Frame{}, err
	}
	if l.observed() {
		l.runner.Note()
	}
	return l.current.frame, nil
}

// next ends the last frame, waits, and makes the next frame in l.current. Next, Frames and Run all come here.
// After every sleep it plans again, since a control, the display or a jump of the clock may have moved the
// deadline.
func (l *Loop) next(ctx context.Context) error {
	c := &l.current
	endsNow := c.open && len(l.observers.members) == 0
	endedEarly := l.endAndLearn()
	now, ready := c.timing.End, c.timing.End
	if !endsNow || endedEarly { // otherwise the last frame's End is fresh, which saves reading the clock
		now = l.clock.Now()
	}
	if !endedEarly {
		ready = now
	}
	if l.rangeEnded { // the time since then is forgiven
		l.rangeEnded, l.reading = false, now
		l.Reset()
	} else if c.frame.Index == 0 {
		l.setOrigin(now)
	}
	l.planned = false
	promised, expected := l.ready.Load().wasRead(), false
	for waiting := false; ; {
		if l.closing.Load() {
			return ErrClosed
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		ready = min(ready, now)
		if l.look(now, ready) {
			break
		}
		if promised { // Ready said that Next would not wait, so a later control must not delay this frame
			l.plan = pace.Immediate(now, l.plan.Interval, pace.AtOnce)
			break
		}
		if !waiting {
			waiting, expected = true, l.observers.wantsStacks
			if expected {
				l.expectFrame(now)
			}
			l.watch.Follow(ctx, l.clock)
			if l.beginWaiting() {
				continue
			}
		}
		now = l.waiter.Approach(now, l.plan.Deadline, l.plan.Interval)
	}
	l.step(now, ready)
	l.begin(now, expected)
	return nil
}

// setOrigin starts the loop's time, unless it has started.
func (l *Loop) setOrigin(now time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.started {
		l.stepper.Advance(now, &l.conditions, new(engine.Frame))
		l.started = true
		l.gap.Restart(now)
	}
}

// beginWaiting makes later controls wake the clock. It reports whether a control has already come, in which case
// the caller must plan again and not sleep.
func (l *Loop) beginWaiting() bool {
	l.waitingFor.Store(l.outlook.Frames + 1)
	return l.replan.Load()
}

// look brings the plan for the next frame up to date, and reports whether the frame is due. ready is when the loop
// finished its last frame and became free to wait.
func (l *Loop) look(now, ready time.Duration) (due bool) {
	o := &l.outlook
	if l.reported.Load() {
		l.takeReports(now)
	}
	if l.replan.Load() {
		l.mu.Lock()
		l.replan.Store(false)
		l.stepper.Outlook(&l.conditions, o)
		l.wait, l.planned = l.chosenWait, false
		l.mu.Unlock()
	}
	_, sinceReading := engine.Since(l.reading, now, 0)
	l.reading = now
	if _, move := engine.Since(o.Stamp, now, o.MaxStepBack); move == engine.Jumped {
		// The stepper counts this step itself, in a frame with no time.
		l.plan, l.planned = pace.Immediate(now, o.Interval, pace.AfterJump), false
		return true
	}
	if sinceReading != engine.Forward {
		l.clockSteps, l.planned = l.clockSteps+1, false
	}
	if !l.planned || o.Pacing == engine.PaceVblank { // a display can change the plan at any time
		l.plan, l.planned = l.pacer.Plan(o, now, ready), true
		l.waiter.SetMode(l.waitMode())
	}
	return l.waiter.Reached(now, l.plan.Deadline)
}

func (l *Loop) waitMode() pace.WaitMode {
	switch {
	case l.rules.FixedMargins:
		return pace.Fixed
	case l.wait == WaitEco || l.outlook.Pacing == engine.PaceServer || l.plan.Kind == pace.Throttled:
		return pace.Eco
	case l.wait == WaitPrecise:
		return pace.Precise
	}
	return pace.Balanced
}

// step has the stepper make the planned frame.
func (l *Loop) step(now, ready time.Duration) {
	o, planned, t := &l.outlook, &l.plan, &l.current.timing
	start := l.waiter.Start(now, planned.Deadline)
	stamp := l.pacer.Stamp(planned, o, start, ready)
	lastRate := l.current.frame.FrameRate

	l.mu.Lock()
	stepper, c, longest := l.stepper, &l.conditions, l.gap.Longest()
	stamp = l.setConditions(stamp)
	sprinting := stepper.Sprinting()
	var f engine.Frame
	stepper.Advance(stamp, c, &f)
	c.Skipped, c.Paused = 0, 0
	stepper.Outlook(c, o)
	l.gap.Restart(stamp)
	l.gap.Started(start, c.Waited, f.OwedTicks, o.Pacing)
	wasObserved := len(l.observers.members) > 0
	l.frames, l.observers = f.Index, l.nextObservers
	l.mu.Unlock()

	*t = Timing{} // and then its fields, which is quicker than copying a literal
	t.Ready, t.Deadline, t.Interval = ready, planned.Deadline, planned.Length()
	if o.Pacing == engine.PaceHost {
		t.Interval = o.Interval // which this frame may have changed
		if planned.Kind == pace.OnVblank {
			t.Interval = planned.Length()
		}
	}
	if longest > t.Interval && longest > lastRate.Interval() {
		// A lower rate came and went with no frame. Observers must not take its wait for a stall.
		t.Interval = longest
	}
	// A sprint that drew every frame would run at the display's pace.
	if sprinting && (stamp-l.sprintDraw).Abs() < planned.Interval {
		f.SkipDraw = true
	} else {
		l.sprintDraw = stamp
	}
	l.pacer.Started(planned, o, &f)
	l.current.frame.copyFrom(&f)
	l.current.step, l.clockSteps = o.Step, 0
	if !wasObserved && len(l.observers.members) > 0 && f.Index > 1 {
		l.zones.Load().log.take() // those belong to frames that nobody observed
	}
}

// setConditions tells the stepper about the time since the last frame: how much was a chosen wait, and how much
// came before a control. It returns the stamp, which a control may have moved. The caller holds l.mu, and
// l.current is still the last frame.
func (l *Loop) setConditions(stamp time.Duration) time.Duration {
	c, last, t := &l.conditions, &l.current.frame, &l.current.timing
	c.ClockSteps, c.Work, c.Interval = l.clockSteps, t.Update+t.Draw, max(l.gap.Longest(), l.plan.Interval)
	c.Ahead = l.plan.Ahead
	c.Draining = last.OwedTicks > 0 && last.DroppedTicks == 0
	if l.gap.Controlled() {
		stamp = l.gap.Skip(stamp, c)
	}
	c.Waited = l.gap.Waited(stamp, &l.plan, l.pacer.Longest(), l.outlook.Interval)
	if l.outlook.Pacing == engine.PaceHost && l.plan.KeepsHostsPace() {
		c.Waited = 0
	}
	if l.fit.Longest > 0 {
		l.fit.Learn(last.TickCount, t.Update, t.Draw)
		c.MostTicks = l.fit.MostTicks(l.stepper.TickLength(), c.Interval, c.Waited)
	}
	return stamp
}

// begin publishes the frame that has been made, and waits out the last moments before it.
func (l *Loop) begin(now time.Duration, expected bool) {
	c := &l.current
	l.latest.store(&c.frame)
	l.meter.begin(c.frame.Index, l.observed())
	c.frame.meter, c.open = &l.meter, true
	l.followTracer(len(l.observers.members) > 0)
	if l.observers.wantsStacks {
		if !expected {
			l.expectFrame(now)
		}
		l.sampler.Begin(c.timing.Interval)
	}
	c.timing.Start, c.timing.Spin = l.waiter.Finish(now, c.timing.Deadline)
}

// endAndLearn calls endFrame, and then gives the frame's times to the pacer, which plans later frames from them.
func (l *Loop) endAndLearn() (endedEarly bool) {
	c, t := &l.current, &l.current.timing
	if !c.open {
		return false
	}
	endedEarly = l.endFrame()
	l.pacer.Ended(c.frame.Index, pace.Timing{Ready: t.Ready, Start: t.Start, End: t.End, Work: t.Update + t.Draw})
	if l.pacer.ReadingChanges() {
		l.publishSwapQueue(l.pacer.Reading(&l.outlook, c.frame.Index, l.meter.workEnded.Load()))
	}
	return endedEarly
}

// endFrame measures the current frame and tells the observers, unless that has been
// done. It reports whether the frame had ended earlier, when the program began a select.
func (l *Loop) endFrame() (endedEarly bool) {
	c := &l.current
	if !c.open {
		return false
	}
	f, t := &c.frame, &c.timing
	c.open, f.meter = false, nil
	endedEarly = l.meter.finish(f, t, l.ready.Load().wasSignalled())

	l.load.AddRecent(&engine.FrameCost{
		TickSource: engine.TickSource(f.TickSource), Scale: f.Scale, Step: c.step, Interval: t.Interval, Dropped: f.DroppedTicks,
		Ticks: f.TickCount, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: f.SkipDraw && !f.Forced,
	})
	l.headroom.Store(math.Float64bits(l.load.Headroom()))

	if len(l.observers.members) > 0 {
		l.tellObservers(f, t)
	}
	l.shown = l.shown[:0]
	if l.display != nil && f.Pacing == PaceVblank && !l.pacer.FeedsDisplay(t.End) {
		l.display.Observe(*f, *t)
	}
	return endedEarly
}
