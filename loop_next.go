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
	frame  Frame
	timing Timing
	plan   plan
	open   bool // it has not ended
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
	l.endFrame()
	now := l.clock.Now()
	if !l.running {
		l.start(now)
	}
	c := &l.current
	c.timing = Timing{Ready: now}
	l.readOutlook()
	for {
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
		l.watch.follow(ctx, l.clock)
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
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.started {
		l.stepper.Reset()
		return
	}
	l.stepper.Advance(now)
	l.started, l.gap = true, gapLog{began: now, at: now}
}

func (l *Loop) readOutlook() {
	l.mu.Lock()
	l.waiting = true
	if l.replan.Load() {
		l.replan.Store(false)
	}
	l.stepper.outlook(&l.conditions, l.pacer.wakesForTicks(), &l.outlook)
	l.mu.Unlock()
}

// look plans the next frame, and reports whether it is due and with what stamp.
func (l *Loop) look(now time.Duration) (stamp time.Duration, due bool) {
	if l.replan.Load() {
		l.readOutlook()
	}
	o, next, t := &l.outlook, &l.current.plan, &l.current.timing
	_, sinceReading := steady.Since(l.reading, now, 0)
	l.reading, t.Ready = now, min(t.Ready, now)
	if _, move := steady.Since(o.stamp, now, o.patience); move == steady.Jumped {
		// The stepper counts this step itself, in a frame with no time.
		*next = plan{deadline: now, interval: o.frameRate.Interval(), kind: atOnce}
		return now, true
	}
	if sinceReading != steady.Forward {
		l.clockSteps++
	}
	*next = l.pacer.plan(o, now, t.Ready)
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
	stamp = l.gap.skip(stamp, c)
	c.Waited = l.gap.waited(stamp, planned, l.outlook.frameRate)
	if l.gap.longest > max(planned.interval, lastRate.Interval()) {
		// A lower rate came and went with no frame. Observers must not take its wait for a stall.
		t.Interval = l.gap.longest
	}
	l.stepper.advance(stamp, c, f)
	sprinting := l.stepper.sprinting()
	l.conditions, l.gap = conditions{unfocused: c.unfocused}, gapLog{began: stamp, at: stamp}
	if f.OwedTicks > 0 {
		l.gap.startedLate = max(start-stamp, 0)
	}
	l.waiting = false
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

	cost := headroom.Frame{
		Demand: quirk.OfFrame(&f.Quirks).Demand, Scale: f.Scale, Step: f.step, Interval: t.Interval,
		Ticks: f.TickCount, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: f.SkipDraw && !f.Forced,
	}
	l.load.AddRecent(cost.Load())
	l.headroom.Store(math.Float64bits(l.load.Headroom()))

	for _, observer := range l.observers {
		observer.Observe(*f, *t)
	}
}
