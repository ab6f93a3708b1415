package takt

import (
	"context"
	"time"

	"github.com/takt/takt/internal/pump"
	"github.com/takt/takt/internal/steady"
)

// currentFrame is the frame that was made last.
type currentFrame struct {
	frame  Frame
	timing Timing
	plan   plan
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
	return l.current.frame, nil
}

// next is the one way that a frame is made. It leaves the frame in l.current.
func (l *Loop) next(ctx context.Context) error {
	c := &l.current
	endsNow := c.open && len(l.audience.members) == 0
	endedEarly := l.endAndLearn()
	now, ready := c.timing.End, c.timing.End
	if !endsNow || endedEarly { // otherwise End has saved a reading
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
		if promised { // a control has put the frame off since Ready delivered
			l.plan = plan{deadline: now, stamp: now, interval: l.plan.interval, kind: atOnce}
			break
		}
		if !waiting {
			expected = l.audience.wantsStacks
			if expected {
				l.expectFrame(now)
			}
			l.watch.follow(ctx, l.clock)
			waiting = true
			if l.beginWaiting() {
				continue
			}
		}
		now = l.pump.Approach(now, l.plan.deadline, l.plan.interval)
	}
	l.step(now, ready)
	l.latest.Store(&c.frame)
	l.meter.frame.Store(c.frame.Index)
	c.frame.meter, c.open = &l.meter, true
	l.followTracer()
	if l.audience.wantsStacks {
		if !expected {
			l.expectFrame(now)
		}
		l.sampler.Begin(c.timing.Interval)
	}
	c.timing.Start, c.timing.Spin = l.pump.Finish(now, c.plan.deadline)
	return nil
}

// setOrigin starts the loop's time, unless it has started.
func (l *Loop) setOrigin(now time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.started {
		l.stepper.Advance(now)
		l.started = true
		l.gap.restart(now)
	}
}

// beginWaiting has controls wake the clock from now on. It reports whether one came too early for that.
func (l *Loop) beginWaiting() bool {
	l.waitingFor.Store(l.outlook.frames + 1)
	return l.replan.Load()
}

// look plans the next frame, and reports whether it is due. The loop has been free to wait since ready.
func (l *Loop) look(now, ready time.Duration) (due bool) {
	o := &l.outlook
	if l.replan.Load() {
		l.mu.Lock()
		l.replan.Store(false)
		l.stepper.outlook(&l.conditions, o)
		l.wait, l.planned = l.chosenWait, false
		l.mu.Unlock()
	}
	_, sinceReading := steady.Since(l.reading, now, 0)
	l.reading = now
	if _, move := steady.Since(o.stamp, now, o.patience); move == steady.Jumped {
		// The stepper counts this step itself, in a frame with no time.
		l.plan, l.planned = plan{deadline: now, stamp: now, interval: o.interval, kind: afterJump}, false
		return true
	}
	if sinceReading != steady.Forward {
		l.clockSteps, l.planned = l.clockSteps+1, false
	}
	if !l.planned || o.pacing == PaceVblank { // a display can change the plan at any time
		l.plan, l.planned = l.pacer.plan(o, now, ready), true
		l.pump.SetMode(l.pumpMode())
	}
	return l.pump.Reached(now, l.plan.deadline)
}

func (l *Loop) pumpMode() pump.Mode {
	switch {
	case l.rules.FixedMargins:
		return pump.Fixed
	case l.wait == WaitEco || l.outlook.pacing == PaceServer || l.plan.kind == throttled:
		return pump.Eco
	case l.wait == WaitPrecise:
		return pump.Precise
	}
	return pump.Balanced
}

// step hands the stepper its conditions, and has it make the frame.
func (l *Loop) step(now, ready time.Duration) {
	o, planned, f, t := &l.outlook, &l.plan, &l.current.frame, &l.current.timing
	start := l.pump.Start(now, planned.deadline)
	stamp := l.pacer.stamp(planned, o, start, ready)
	draining, lastRate, work := f.OwedTicks > 0 && f.DroppedTicks == 0, f.FrameRate, t.Update+t.Draw
	var fit int64
	if l.fit.longest > 0 {
		fit = l.fit.after(f, t)
	}
	*f, *t = Frame{}, Timing{Ready: ready, Deadline: planned.deadline, Interval: planned.interval}

	l.mu.Lock()
	c, gap := &l.conditions, &l.gap
	c.clockSteps, c.work, c.interval = l.clockSteps, work, max(gap.longest, planned.interval)
	c.Draining, c.changed = draining, c.changed || draining
	if gap.controlled {
		stamp = gap.skip(stamp, c)
	}
	c.Waited = gap.waited(stamp, planned, l.pacer.longest, o.interval)
	if l.fit.longest > 0 {
		l.stepper.fitTicks(fit)
	}
	sprinting, longest := l.stepper.sprinting(), gap.longest
	l.stepper.advance(stamp, c, f)
	c.changed, c.Skipped, c.paused = false, 0, 0
	l.stepper.outlook(c, o)
	gap.restart(stamp)
	if f.OwedTicks > 0 {
		gap.startedLate = max(start-stamp, 0)
	}
	l.frames, l.audience = f.Index, l.nextAudience
	l.mu.Unlock()

	if o.pacing == PaceHost {
		t.Interval = o.interval // which this frame may have changed
	}
	if longest > t.Interval && longest > lastRate.Interval() {
		// A lower rate came and went with no frame. Observers must not take its wait for a stall.
		t.Interval = longest
	}
	// A sprint that drew every frame would run at the display's pace.
	if sprinting && (stamp-l.sprintDraw).Abs() < planned.interval {
		f.SkipDraw = true
	} else {
		l.sprintDraw = stamp
	}
	l.pacer.started(planned, o, f)
	l.current.plan, l.current.step, l.clockSteps = *planned, o.step, 0
}
