package takt

import (
	"context"
	"math"
	"time"

	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/steady"
)

// currentFrame is the frame that was made last.
type currentFrame struct {
	frame   Frame
	timing  Timing
	plan    plan
	planned bool // plan is for the next frame, and for the present outlook
	open    bool // frame has not ended
}

// Next ends the last frame, waits until the next is due, and returns it. It is for
// a program that cannot give its control flow to [Loop.Frames] or [Loop.Run].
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
	justEnded := c.open && len(l.observers) == 0
	l.endFrame()
	now := c.timing.End // saves a reading, if no observer has taken time since
	if !justEnded {
		now = l.clock.Now()
	}
	if !l.running {
		l.start(now)
	}
	c.timing, c.planned = Timing{Ready: now}, false
	for waiting := false; ; {
		if l.closing.Load() {
			return ErrClosed
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if stamp, due := l.look(now); due {
			l.step(stamp, l.pump.Start(now, c.plan.deadline))
			break
		}
		if !waiting {
			if waiting = true; l.beginWaiting(ctx) {
				continue
			}
		}
		now = l.pump.Approach(now, c.plan.deadline, c.plan.interval)
	}
	l.pacer.started(&c.plan, &c.frame)
	l.latest.Store(&c.frame)
	l.meter.frame.Store(c.frame.Index)
	c.frame.meter, c.open = &l.meter, true
	c.timing.Start, c.timing.Spin = l.pump.Finish(now, c.plan.deadline)
	return nil
}

// start sets the origin of time, or forgives the time since a range ended.
func (l *Loop) start(now time.Duration) {
	l.running, l.reading = true, now
	l.replan.Store(true)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.started {
		l.stepper.Reset()
		return
	}
	l.stepper.Advance(now)
	l.started = true
	l.gap.restart(now)
}

// beginWaiting has controls and the end of ctx wake the clock from now on. It reports
// whether a control came too early for that.
func (l *Loop) beginWaiting(ctx context.Context) bool {
	l.watch.follow(ctx, l.clock)
	l.waitingFor.Store(l.current.frame.Index + 1)
	return l.replan.Load()
}

// readOutlook needs l.mu.
func (l *Loop) readOutlook() {
	l.stepper.outlook(&l.conditions, l.pacer.wakesForTicks(), &l.outlook)
	l.current.planned = false
}

// look plans the next frame, and reports whether it is due and with what stamp.
func (l *Loop) look(now time.Duration) (stamp time.Duration, due bool) {
	if l.replan.Load() {
		l.mu.Lock()
		l.replan.Store(false)
		l.readOutlook()
		l.mu.Unlock()
	}
	o, next, t := &l.outlook, &l.current.plan, &l.current.timing
	_, sinceReading := steady.Since(l.reading, now, 0)
	l.reading, t.Ready = now, min(t.Ready, now)
	if _, move := steady.Since(o.stamp, now, o.patience); move == steady.Jumped {
		// The stepper counts this step itself, in a frame with no time.
		*next = plan{deadline: now, interval: o.interval, kind: atOnce}
		return now, true
	}
	if sinceReading != steady.Forward {
		l.clockSteps, l.current.planned = l.clockSteps+1, false
	}
	if !l.current.planned || l.pacer.followsDisplay() {
		*next, l.current.planned = l.pacer.plan(o, now, t.Ready), true
	}
	if !l.pump.Reached(now, next.deadline) {
		return 0, false
	}
	return l.pacer.stamp(next, o, l.pump.Start(now, next.deadline), t.Ready), true
}

// step hands the stepper its conditions, and has it make the frame.
func (l *Loop) step(stamp, start time.Duration) {
	f, t, planned := &l.current.frame, &l.current.timing, &l.current.plan
	draining, lastRate := f.OwedTicks > 0 && f.DroppedTicks == 0, f.FrameRate
	*f = Frame{}
	t.Deadline, t.Interval = planned.deadline, planned.interval

	l.mu.Lock()
	c := &l.conditions
	c.clockSteps, c.interval = l.clockSteps, max(l.gap.longest, planned.interval)
	c.Draining, c.changed = draining, c.changed || draining
	if l.gap.controlled {
		stamp = l.gap.skip(stamp, c)
	}
	c.Waited = l.gap.waited(stamp, planned, l.pacer.longest, l.outlook.interval)
	if l.gap.longest > planned.interval && l.gap.longest > lastRate.Interval() {
		// A lower rate came and went with no frame. Observers must not take its wait for a stall.
		t.Interval = l.gap.longest
	}
	l.stepper.advance(stamp, c, f)
	sprinting := l.stepper.sprinting()
	c.changed, c.Skipped, c.paused = false, 0, 0
	l.gap.restart(stamp)
	if f.OwedTicks > 0 {
		l.gap.startedLate = max(start-stamp, 0)
	}
	l.frames = f.Index
	l.readOutlook()
	l.mu.Unlock()

	l.clockSteps = 0
	// A sprint that drew every frame would run at the display's pace.
	if sprinting && (stamp-l.sprintDraw).Abs() < planned.interval {
		f.SkipDraw = true
	} else {
		l.sprintDraw = stamp
	}
}

// endFrame measures the current frame and tells the observers, unless that has been done.
func (l *Loop) endFrame() {
	c := &l.current
	if !c.open {
		return
	}
	f, t := &c.frame, &c.timing
	c.open, f.meter = false, nil
	l.meter.finish(f, t)
	l.pacer.ended(&c.plan, t)

	l.load.AddRecent(&headroom.Frame{
		Demand: quirk.OfFrame(&f.Quirks).Demand, Scale: f.Scale, Step: l.outlook.step, Interval: t.Interval,
		Ticks: f.TickCount, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: f.SkipDraw && !f.Forced,
	})
	l.headroom.Store(math.Float64bits(l.load.Headroom()))

	for _, observer := range l.observers {
		observer.Observe(*f, *t)
	}
}
