package takt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/latest"
	"github.com/takt/takt/internal/pump"
	"github.com/takt/takt/internal/quirk"
)

// Loop is a [Stepper] with a clock: it waits for each frame, then hands it to
// the game on the caller's goroutine. Range over [Loop.Frames] or call
// [Loop.Run], and Close it when done.
//
// Every other method is safe from any goroutine. Controls wake the loop if it is
// asleep, and take effect from the next frame.
type Loop struct {
	clock      clock.Clock
	ownClock   io.Closer // nil if the clock is the user's
	observers  []Observer
	vsync      bool
	unfocused  UnfocusedConfig
	meter      meter
	latest     latest.Value[Frame]
	headroom   atomic.Uint64 // the bits of a float64
	pump       pump.Pump
	load       load
	reading    time.Duration // the clock's latest
	sprintDraw time.Duration // the stamp of the last frame drawn

	mu      sync.Mutex // guards what follows; never held while waiting or yielding
	stepper *Stepper
	pacer   pacer
	running bool
	waiting bool
	closed  bool
	err     error
}

var errRunning = errors.New("takt: the loop is already running")

// New returns a Loop, or an error that names what is wrong with cfg.
func New(cfg Config) (*Loop, error) {
	stepper, err := NewStepper(cfg)
	if err != nil {
		return nil, err
	}
	cfg, _ = cfg.resolved()
	if i := slices.Index(cfg.Observers, nil); i >= 0 {
		return nil, fmt.Errorf("takt: Observers[%d] is nil; want an observer", i)
	}
	quirks := quirk.Of(&cfg.Quirks)
	l := &Loop{
		clock:     cfg.Clock,
		observers: slices.Clone(cfg.Observers),
		vsync:     cfg.Pacing == PaceCapped || cfg.Pacing == PaceVblank || quirks.XNA,
		unfocused: cfg.Unfocused,
		stepper:   stepper,
		pacer: pacer{
			stepper: stepper,
			pacing:  cfg.Pacing,
			onTicks: cfg.Pacing == PaceServer || quirks.XNA,
			vblank:  vblankPacer{VblankConfig: cfg.Vblank, destiny: quirks.Destiny},
		},
	}
	if cfg.Pacing == PaceVblank {
		if err := cfg.Vblank.check(); err != nil {
			return nil, err
		}
		if observer, ok := cfg.Vblank.Display.(Observer); ok {
			l.observers = append(l.observers, observer)
		}
	}
	if l.clock == nil {
		system := clock.NewSystem()
		l.clock, l.ownClock = system, system
	}
	l.meter.clock = l.clock
	l.pump = pump.New(l.clock, pumpMode(cfg))
	l.latest.Init()
	l.headroom.Store(math.Float64bits(1))
	return l, nil
}

func pumpMode(cfg Config) pump.Mode {
	switch {
	case quirk.Of(&cfg.Quirks).DestinyPump:
		return pump.Destiny
	case cfg.Wait == WaitEco || cfg.Pacing == PaceServer:
		return pump.Eco
	case cfg.Wait == WaitPrecise:
		return pump.Precise
	}
	return pump.Balanced
}

// Frames waits for each frame and yields it, until the caller breaks, ctx ends or
// the loop is closed; [Loop.Err] then says which. The first frame comes one
// interval after the range begins. Ranging again goes on from the same tick, and
// owes nothing for the time in between.
func (l *Loop) Frames(ctx context.Context) iter.Seq[Frame] {
	return func(yield func(Frame) bool) { _ = l.run(ctx, yield) }
}

// run is the one loop: wait, step, yield, observe.
func (l *Loop) run(ctx context.Context, yield func(Frame) bool) (err error) {
	if err := l.begin(); err != nil {
		return err
	}
	defer func() { l.end(err) }()
	defer context.AfterFunc(ctx, l.clock.Wake)()

	for more := true; more; {
		var frame Frame
		var timing Timing
		planned, ok := l.await(ctx, &frame, &timing)
		if !ok {
			return ctx.Err()
		}
		l.latest.Store(&frame)
		frame.meter = &l.meter
		l.meter.frame.Store(frame.Index)

		timing.Start, timing.Spin = l.pump.Finish(l.reading, planned.deadline)
		more = yield(frame)
		frame.meter = nil

		l.meter.finish(&frame, &timing)
		l.observe(planned, &frame, &timing)
	}
	return nil
}

// await waits until a frame is all but due, and makes it. It reports false if the loop must stop.
func (l *Loop) await(ctx context.Context, f *Frame, t *Timing) (plan, bool) {
	now := l.clock.Now()
	t.Ready = now
	for {
		l.mu.Lock()
		if l.closed || ctx.Err() != nil {
			l.mu.Unlock()
			return plan{}, false
		}
		next, stamp, due := l.look(now, t)
		l.waiting = !due
		if due {
			l.step(next, stamp, f)
			l.mu.Unlock()
			t.Deadline, t.Interval = next.deadline, next.interval
			return next, true
		}
		l.mu.Unlock()
		now = l.pump.Approach(now, next.deadline, next.interval)
	}
}

// look plans the next frame, and reports whether it is due and with what stamp.
func (l *Loop) look(now time.Duration, t *Timing) (next plan, stamp time.Duration, due bool) {
	wentBack := now < l.reading
	l.reading, t.Ready = now, min(t.Ready, now)
	if l.stepper.jumpedBack(now) {
		// Waiting for the clock to regain its place could take hours. The stepper
		// counts the jump, and re-anchors on a frame with no time.
		interval := l.stepper.frameRate.Interval()
		return plan{deadline: now, interval: interval, kind: atOnce}, now, true
	}
	if wentBack {
		l.stepper.books.clockSteps++
	}
	next = l.pacer.plan(now, t.Ready)
	return next, l.pacer.stamp(next, l.pump.Start(now, next.deadline), t.Ready), l.pump.Reached(now, next.deadline)
}

func (l *Loop) step(planned plan, stamp time.Duration, f *Frame) {
	sprinting := l.stepper.controls.sprint > 1
	l.stepper.expectFrames(planned.interval)
	l.stepper.advance(stamp, f)
	l.pacer.started(planned, f)
	// A sprint that drew every frame would run at the display's pace.
	if sprinting && (stamp-l.sprintDraw).Abs() < planned.interval {
		f.SkipDraw = true
	} else {
		l.sprintDraw = stamp
	}
}

func (l *Loop) observe(planned plan, f *Frame, t *Timing) {
	l.headroom.Store(math.Float64bits(l.load.headroom(f, t, l.stepper.server)))
	if planned.kind == onVblank {
		l.pacer.vblank.ended(planned, t)
	}
	for _, observer := range l.observers {
		observer.Observe(*f, *t)
	}
}

func (l *Loop) begin() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		l.err = errRunning
		return errRunning
	}
	l.running, l.err = true, nil
	l.reading = l.clock.Now()
	if l.stepper.started {
		l.stepper.Reset()
	} else {
		l.stepper.Advance(l.reading)
	}
	return nil
}

func (l *Loop) end(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running, l.waiting, l.err = false, false, err
	if l.closed {
		l.err = l.closeClock()
	}
}

// Err returns why the last range over Frames ended: nil after a break or Close,
// and the context's error after cancellation.
func (l *Loop) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Close ends the loop after its current frame, without waiting for that, and
// frees its clock. A closed loop yields no more frames. Closing again does nothing.
func (l *Loop) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.running {
		l.clock.Wake()
		return nil
	}
	return l.closeClock()
}

func (l *Loop) closeClock() error {
	if l.ownClock == nil {
		return nil
	}
	return l.ownClock.Close()
}
